# Measures a pull request against its base, and fails if it is slower. To use it in
# another repository, copy this file and .github/pull-request.yaml, and set the first
# two variables. See docs/ci.md.
name: pull request

on: pull_request

env:
  MATRIX: .github/pull-request.yaml
  SLOWSINCE_GIT: . # a git URL of slowsince
  SLOWSINCE_CACHE: /var/cache/slowsince

permissions:
  contents: read

concurrency:
  group: slowsince-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  measure:
    runs-on: ubuntu-latest
    container: golang:1.26-bookworm # it must also hold the tools of your own build
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false # the pull request's own build runs in this job
      - name: Install slowsince
        run: |
          git config --global --add safe.directory '*' # the runner's user owns the checkout
          git clone --depth 1 "$SLOWSINCE_GIT" /tmp/slowsince
          go install -C /tmp/slowsince ./harness/cmd/slowsince
      - name: Install QEMU and the image tools
        run: |
          apt-get update
          slowsince doctor --packages | xargs apt-get install -y --no-install-recommends
      # HEAD is the pull request merged into its base, so its first parent is that base.
      - name: Name the base
        run: git branch --force base 'HEAD^1'
      - name: Name the image cache
        id: key
        run: |
          inputs=$({ cat "$MATRIX"; slowsince --version; qemu-system-x86_64 --version; } | sha256sum | cut -c1-16)
          echo "key=slowsince-images-$(date -u +%G-%V)-$inputs" >>"$GITHUB_OUTPUT"
      - uses: actions/cache/restore@v5
        id: restore
        with:
          path: ${{ env.SLOWSINCE_CACHE }}
          key: ${{ steps.key.outputs.key }}
      - name: Build the images
        run: slowsince images build -f "$MATRIX"
      - uses: actions/cache/save@v5
        if: steps.restore.outputs.cache-hit != 'true'
        with:
          path: ${{ env.SLOWSINCE_CACHE }}
          key: ${{ steps.key.outputs.key }}
      # Exit 3 is a failure that the report shows and the gate fails on.
      - name: Measure
        run: slowsince run -f "$MATRIX" --explain --out slowsince-result || test $? = 3
      - name: Report
        id: report
        run: slowsince report slowsince-result --format markdown >>"$GITHUB_STEP_SUMMARY"
      - name: Gate
        run: |
          slowsince check slowsince-result --json >slowsince-result/check.json || true # the next line gives the answer
          slowsince check slowsince-result
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() && steps.report.outcome == 'success' }}
        with:
          name: slowsince-report
          path: slowsince-result
          overwrite: true
