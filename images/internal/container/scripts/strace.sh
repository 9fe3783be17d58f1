#!/.slowsince/sh
# shellcheck shell=sh
# Debian's strace with Debian's libraries, whatever the image has.
exec /.slowsince/lib/ld-linux-x86-64.so.2 --library-path /.slowsince/lib /.slowsince/strace "$@"
