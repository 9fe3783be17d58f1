# FreeBSD PR i386/108961: since 5.1, "ls -l" is slow on a directory in which
# each file has another owner. "make matrix" runs this file.
#
# The first run downloads each release's dist sets and installs them.
# docs/freebsd.md says how to use your own media instead.
version: 1
releases:
  - freebsd/5.0
  - freebsd/5.1
  - freebsd/6.2
workloads:
  - use: multi-uid-ls
    params: {users: 1000}
variants:
  # Look users up by uid, where the default source "compat" scans the database.
  - name: nss-files
    setup: "echo 'passwd: files' > /etc/nsswitch.conf"
