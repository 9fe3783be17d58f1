# The demo: "make demo", or "slowsince run -f examples/debian.yaml".
# Listing 1000 files of 1000 owners got slower from bullseye to bookworm.
releases:
  - debian/bullseye
  - debian/bookworm
  - debian/trixie
workloads:
  - use: multi-uid-ls
    params: {users: 1000}
