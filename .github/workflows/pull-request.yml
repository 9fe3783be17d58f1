# Measures a pull request against its base, and fails if it is slower. See docs/ci.md.
name: pull request

on:
  pull_request:
  push:
    branches: [main] # only to fill the cache that pull requests read

permissions:
  contents: read

concurrency:
  group: slowsince-${{ github.ref }}
  cancel-in-progress: true

jobs:
  measure:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false # the pull request's own build runs in this job
      - uses: ./
        with:
          matrix: .github/pull-request.yaml
          task: ${{ github.event_name == 'push' && 'images' || 'check' }}
