# Measures a matrix every night, and fails on a new slowdown. To use it in another
# repository, copy this file and set the first two variables. See docs/ci.md.
name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

env:
  MATRIX: .github/matrix.yaml
  SLOWSINCE_GIT: . # a git URL of slowsince
  SLOWSINCE_CACHE: /var/cache/slowsince

permissions:
  contents: read

concurrency: nightly

defaults:
  run:
    shell: bash

jobs:
  # Images are built once, so that all shards run on the same ones. They are
  # built anew, with that day's packages, each week and when the matrix, QEMU or
  # slowsince changes.
  images:
    runs-on: ubuntu-latest
    container: &container golang:1.26-bookworm
    timeout-minutes: 60
    outputs:
      key: ${{ steps.key.outputs.key }}
    steps:
      - &checkout
        uses: actions/checkout@v6
        with:
          fetch-depth: 0 # for releases that come from git
      - &install
        name: Install slowsince
        run: |
          git config --global --add safe.directory '*' # the runner's user owns the checkout
          git clone --depth 1 "$SLOWSINCE_GIT" /tmp/slowsince
          go install -C /tmp/slowsince ./harness/cmd/slowsince
      - &packages
        name: Install QEMU and the image tools
        run: |
          apt-get update
          slowsince doctor --packages | xargs apt-get install -y --no-install-recommends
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
      # Here and below, exit 3 is a failure that the report shows and the gate fails on.
      - name: Build the images
        id: build
        run: |
          if slowsince images build -f "$MATRIX"; then echo built=true >>"$GITHUB_OUTPUT"; else test $? = 3; fi
      # A cache cannot be overwritten, so one that lacks an image would lack it all week.
      - uses: actions/cache/save@v5
        if: steps.build.outputs.built == 'true' && steps.restore.outputs.cache-hit != 'true'
        with:
          path: ${{ env.SLOWSINCE_CACHE }}
          key: ${{ steps.key.outputs.key }}

  measure:
    needs: images
    runs-on: ubuntu-latest
    container: *container
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
    steps:
      - *checkout
      - *install
      - *packages
      - uses: actions/cache/restore@v5
        with:
          path: ${{ env.SLOWSINCE_CACHE }}
          key: ${{ needs.images.outputs.key }}
      - name: Measure
        run: slowsince run -f "$MATRIX" --shard "$SHARD/$SHARDS" --out "shards/$SHARD" || test $? = 3
      - uses: actions/upload-artifact@v6
        with:
          name: shard-${{ matrix.shard }}
          path: shards
          overwrite: true

  report:
    needs: measure
    runs-on: ubuntu-latest
    container: *container
    timeout-minutes: 20
    steps:
      - *checkout
      - *install
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: shards
          merge-multiple: true
      - uses: actions/cache/restore@v5
        with:
          path: nights
          key: &nights slowsince-nights-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: slowsince-nights-
      - name: Merge
        id: merge
        run: slowsince merge --out tonight shards/*
      - name: Gate
        run: |
          mkdir -p nights
          last=$(find nights -mindepth 1 -maxdepth 1 | sort | tail -n 1)
          if [ -z "$last" ]; then
            gone="There is no baseline, so tonight is not compared with an earlier night. Unless this is the first night, the cache of earlier runs has gone: GitHub drops a cache after 7 idle days."
            echo "::warning::$gone"
            printf '> %s\n\n' "$gone" >>"$GITHUB_STEP_SUMMARY"
          fi
          # A baseline that cannot be compared fails the gate below, but tonight still gets its report.
          report() { slowsince report tonight --format "$1" ${last:+--baseline "$last"} || slowsince report tonight --format "$1"; }
          report markdown >>"$GITHUB_STEP_SUMMARY"
          report html >tonight/report.html
          report junit >tonight/junit.xml
          slowsince check tonight ${last:+--baseline "$last"} --json >tonight/check.json || status=$?
          slowsince check tonight ${last:+--baseline "$last"} 2>&1 | tee gate.txt || true
          # A single release has nothing to be compared with until it has a baseline.
          grep -q '"no_evidence": "no-pairs"' tonight/check.json || exit "${status:-0}"
      - name: History
        if: &merged ${{ !cancelled() && steps.merge.outcome == 'success' }}
        run: |
          { printf '\n### The gate\n\n'; sed 's/^/    /' gate.txt; } >>"$GITHUB_STEP_SUMMARY"
          cp -r tonight "nights/$(date -u +%Y-%m-%d-%H%M%S)-${GITHUB_SHA:0:12}"
          find nights -mindepth 1 -maxdepth 1 | sort | head -n -60 | xargs rm -rf
          slowsince history nights/* --format html >tonight/history.html
      - uses: actions/cache/save@v5
        if: *merged
        with:
          path: nights
          key: *nights
      - uses: actions/upload-artifact@v6
        if: *merged
        with:
          name: slowsince-report
          path: tonight
          overwrite: true
