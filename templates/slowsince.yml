# One GitLab job that measures a matrix and fails on a new slowdown. Use it with "include"; see docs/ci.md.
spec:
  inputs:
    version:
      description: The tag or branch of slowsince to install.
    repository:
      description: Where slowsince is cloned from.
      default: https://github.com/slowsince/slowsince.git
    matrix:
      description: The matrix file. In it, the git ref "base" is the commit that the change started from.
      default: matrix.yaml
    history:
      description: Whether to compare each run with the one before, and to keep the last 60.
      type: boolean
      default: false
    if:
      description: The rule for when the job runs.
      default: $CI_PIPELINE_SOURCE == "merge_request_event"
    name:
      description: What the job and its caches are called.
      default: slowsince
    stage:
      default: test
    image:
      description: A Debian image with Go, git and the tools of your own build.
      default: golang:1.26-bookworm
---
"$[[ inputs.name ]]":
  stage: $[[ inputs.stage ]]
  image: $[[ inputs.image ]]
  rules:
    - if: $[[ inputs.if ]]
  variables:
    GIT_DEPTH: "0"
    SLOWSINCE_CACHE: $CI_PROJECT_DIR/.slowsince
  cache:
    - key: $[[ inputs.name ]]-images
      paths: [.slowsince/images, .slowsince/downloads]
      when: always
    - key: $[[ inputs.name ]]-history
      paths: [.slowsince/history]
      when: always
  script:
    - tool=$(mktemp -d)
    - git clone --quiet --depth 1 --branch "$[[ inputs.version ]]" "$[[ inputs.repository ]]" "$tool"
    - GOTOOLCHAIN=auto GOFLAGS='' CGO_ENABLED=0 go build -C "$tool" -o bin/ ./harness/cmd/slowsince
    - export PATH="$tool/bin:$PATH"
    - slowsince doctor --packages | xargs "$tool/scripts/need.sh"
    - if $[[ inputs.history ]]; then history=.slowsince/history; fi
    - slowsince ci images -f "$[[ inputs.matrix ]]"
    - slowsince ci check -f "$[[ inputs.matrix ]]" --explain --out slowsince-result --history "${history:-}"
  artifacts:
    when: always
    paths: [slowsince-result]
    reports:
      junit: slowsince-result/junit.xml
