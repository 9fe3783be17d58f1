# Container images as releases. Make two small ones, and compare them:
#
#   examples/containers/make-images.sh
#   slowsince run -f examples/containers.yaml
#
# An image may also be in a registry, as in "docker://python:3.12-slim", or in
# a file from "docker save", as in "docker-archive:./app.tar".
releases:
  - oci:containers/layout:v2
  - oci:containers/layout:v3
workloads:
  - name: dedupe
    params: {lines: 300}
    size: lines
    setup: seq "$lines" > /tmp/lines
    run: dedupe /tmp/lines
