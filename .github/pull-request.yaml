# What workflows/pull-request.yml measures in this repository: slowsince itself,
# making the page of a stored run. The action gives "base" its meaning.
releases:
  - image: debian/bookworm
    git:
      refs: [base, HEAD]
      build: CGO_ENABLED=0 GOOS=linux GOARCH=amd64 go build -o out/slowsince ./harness/cmd/slowsince
    files: {/usr/local/bin/slowsince: out/slowsince}
workloads:
  - name: page
    files: {/stored: ../harness/internal/report/testdata/format-1}
    run: slowsince report /stored --format html >/dev/null
    threshold: 10%
