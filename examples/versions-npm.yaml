# With which version of js-yaml did the cost of parsing change? The host needs npm.
#
#   slowsince bisect -f examples/versions-npm.yaml
releases:
  - image: debian/bookworm
    packages: [nodejs]
    versions:
      command: npm view js-yaml versions --json | grep -Eo '"4\.[0-9.]+"' | tr -d '"'
      build: npm install --prefix . --ignore-scripts "js-yaml@$SLOWSINCE_VERSION"
    files: {/root/node_modules: node_modules}
workloads:
  - name: parse
    run: |
      node -e 'console.log(require("js-yaml").load("- {name: pen, sizes: [1, 2.5]}\n".repeat(5000)).length)'
