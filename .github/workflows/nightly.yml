# Measures a matrix in two shards every night, and fails on a new slowdown. See docs/ci.md.
name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly

jobs:
  # The images are built once, so that all shards run on the same ones.
  images:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: ./
        with: {name: nightly, matrix: .github/matrix.yaml, task: images}

  measure:
    needs: images
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        shard: [1/2, 2/2]
    steps:
      - uses: actions/checkout@v6
      - uses: ./
        with: {name: nightly, matrix: .github/matrix.yaml, shard: "${{ matrix.shard }}"}

  report:
    needs: measure
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
      - uses: ./
        with: {name: nightly, task: merge, history: true}
