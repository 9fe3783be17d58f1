# With which version of semver did the cost of matching a range change? The host needs npm.
#
#   slowsince bisect -f examples/versions-npm.yaml
releases:
  - image: debian/bookworm
    packages: [nodejs]
    versions:
      command: npm view semver versions --json | grep -Eo '"7\.3\.[0-5]"' | tr -d '"'
      build: npm install --prefix . --ignore-scripts "semver@$SLOWSINCE_VERSION"
    files: {/root/node_modules: node_modules}
workloads:
  - name: match
    run: |
      node -e 's = require("semver"); for (n = i = 0; i < 5000; i++) n += s.satisfies("1.2.3", "^1.0.0 || ~2.1"); console.log(n)'
