# With which Go toolchain did the cost of a map change? The host needs Go 1.21 or later, which fetches the others.
#
#   slowsince bisect -f examples/versions-go.yaml
releases:
  - image: debian/bookworm
    versions:
      list: [1.22.12, 1.23.12, 1.24.13, 1.25.8]
      build: |
        export GOTOOLCHAIN="go$SLOWSINCE_VERSION" GOOS=linux GOARCH=amd64 CGO_ENABLED=0
        go build -o maps "$SLOWSINCE_MATRIX_DIR/versions/maps.go"
    files: {/usr/local/bin/maps: maps}
workloads:
  - {name: maps, run: maps}
