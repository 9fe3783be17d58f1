# Every release of FreeBSD 5 and 6. Bisecting installs only those it visits:
#
#   slowsince bisect -f examples/freebsd-all.yaml
version: 1
releases:
  - freebsd/5.0
  - freebsd/5.1
  - freebsd/5.2.1
  - freebsd/5.3
  - freebsd/5.4
  - freebsd/5.5
  - freebsd/6.0
  - freebsd/6.1
  - freebsd/6.2
  - freebsd/6.3
  - freebsd/6.4
workloads:
  - use: multi-uid-ls
    params: {users: 1000}
