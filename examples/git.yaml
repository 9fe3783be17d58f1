# The commit that made a program slow. Make a small repository, and search it:
#
#   examples/git/make-repo.sh
#   slowsince bisect -f examples/git.yaml
releases:
  - image: debian/bookworm
    git:
      repo: git/app
      range: v1.0..v2.0
      build: mkdir out && install -m 755 dedupe.awk out/dedupe
    files: {/usr/local/bin/dedupe: out/dedupe}
workloads:
  - name: dedupe
    params: {lines: 1000}
    size: lines
    setup: seq "$lines" > /tmp/lines
    run: dedupe /tmp/lines
