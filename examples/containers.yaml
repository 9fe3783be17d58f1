# Container images as releases. They are fetched without a container engine, with
# the login that "docker login" has stored, and all run on one Linux kernel.
# An image may also be "docker-archive:./app.tar" or "oci:./layout:v2".
releases:
  - docker://python:3.11-slim
  - docker://python:3.12-slim
  - docker://python:3.13-slim
workloads:
  - name: json
    run: python3 -c 'import json; json.loads(json.dumps(list(range(200000))))'
    control: python3 -c 'import json'
