# Builds of your own program as releases: "slowsince bisect -f examples/builds.yaml".
# They differ only in a file, so all of them share one boot of bookworm.
# Here the program drops repeated lines, and one of its versions does so slowly.
releases:
  - {name: v1, image: debian/bookworm, files: {/usr/local/bin/dedupe: builds/v1.awk}}
  - {name: v2, image: debian/bookworm, files: {/usr/local/bin/dedupe: builds/v2.awk}}
  - {name: v3, image: debian/bookworm, files: {/usr/local/bin/dedupe: builds/v3.awk}}
  - {name: v4, image: debian/bookworm, files: {/usr/local/bin/dedupe: builds/v4.awk}}
workloads:
  - name: dedupe
    params: {lines: 1000}
    size: lines
    setup: |
      seq "$lines" > /tmp/different
      sed 's/.*/same/' /tmp/different > /tmp/alike
    run: dedupe /tmp/different
    control: dedupe /tmp/alike
    verify: cmp /tmp/different "$SLOWSINCE_OUTPUT"
