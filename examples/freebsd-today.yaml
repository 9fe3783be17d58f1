# The founding workload from FreeBSD 5.0 to 15.1: the releases around its step,
# and the last of each branch since. The first run downloads and installs each.
#
#   slowsince run -f examples/freebsd-today.yaml --explain
#
# The releases before 7.0 are i386, and the others amd64.
version: 1
releases:
  - freebsd/5.0
  - freebsd/5.1
  - freebsd/6.4
  - freebsd/7.4
  - freebsd/8.4
  - freebsd/9.3
  - freebsd/10.4
  - freebsd/11.4
  - freebsd/12.4
  - freebsd/13.5
  - freebsd/14.4
  - freebsd/15.1
workloads:
  - use: multi-uid-ls
    params: {users: 1000}
variants:
  # Look users up by uid, where the default source "compat" scans the database.
  - name: nss-files
    setup: "echo 'passwd: files' > /etc/nsswitch.conf"
