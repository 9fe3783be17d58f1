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
  # built anew, with that day's packages, each week and when the matrix changes.
  images:
    runs-on: ubuntu-latest
    container: &container golang:1.26-bookworm
    timeout-minutes: 60
    outputs:
      key: ${{ steps.key.outputs.key }}
    steps:
      - uses: actions/checkout@v6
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
        run: echo "key=slowsince-images-$(date -u +%G-%V)-$(sha256sum <"$MATRIX" | cut -c1-16)" >>"$GITHUB_OUTPUT"
      - uses: actions/cache@v5
        with:
          path: ${{ env.SLOWSINCE_CACHE }}
          key: ${{ steps.key.outputs.key }}
      # Here and below, exit 3 is a failure that the report shows and the gate fails on.
      - name: Build the images
        run: slowsince images build -f "$MATRIX" || test $? = 3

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
      - uses: actions/checkout@v6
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
      - uses: actions/checkout@v6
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
        run: |
          slowsince merge --out tonight shards/*
          slowsince report tonight --format markdown >>"$GITHUB_STEP_SUMMARY"
      - name: Gate
        run: |
          mkdir -p nights
          last=$(find nights -mindepth 1 -maxdepth 1 | sort | tail -n 1)
          slowsince check tonight ${last:+--baseline "$last"} 2>&1 | tee gate.txt
      - name: History
        if: &merged ${{ !cancelled() && steps.merge.outcome == 'success' }}
        run: |
          { printf '\n### The gate\n\n'; sed 's/^/    /' gate.txt; } >>"$GITHUB_STEP_SUMMARY"
          cp -r tonight "nights/$(date -u +%Y-%m-%d-%H%M%S)"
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
