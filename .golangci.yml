version: "2"
run:
  build-tags: [guests]
linters:
  default: standard
  enable: [errorlint, misspell, nilerr, unconvert, unparam, usestdlibvars, copyloopvar, lll]
  settings:
    lll: {line-length: 120, tab-width: 4}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {linters: [lll], path: _test\.go}
      - {linters: [lll], source: "`"} # a raw string cannot be wrapped
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
