# What workflows/nightly.yml measures in this repository: the demo, with its step known.
releases:
  - debian/bullseye
  - debian/bookworm
  - debian/trixie
workloads:
  - use: multi-uid-ls
    params: {users: 1000}
known:
  - {workload: multi-uid-ls, from: bullseye, to: bookworm, max_ratio: 1.5}
