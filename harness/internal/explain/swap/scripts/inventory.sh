#!/bin/sh
# Usage: inventory.sh [CODE...] -- [DATA...]
# Prints the kernel, the files of code that exist, the digests and owners of the
# files of data that exist, and dpkg's packages.
echo "kernel $(uname -rv)"
while [ "$1" != -- ]; do
	[ ! -f "$1" ] || printf 'file %s\n' "$1"
	shift
done
for file; do
	shift
	[ ! -f "$file" ] || set -- "$@" "$file"
done
[ $# = 0 ] || md5sum "$@"
[ -x /usr/bin/dpkg-query ] || exit 0
# Before /usr was merged, packages listed their files under /bin and /lib.
for file; do set -- "$@" "${file#/usr}"; done
# It complains of each path that no package has.
[ $# = 0 ] || /usr/bin/dpkg-query -S "$@" 2>/dev/null | sed 's/^/owner /'
/usr/bin/dpkg-query -W -f '${db:Status-Status} ${Package}\t${Version}\t${Provides}\t${Pre-Depends}\t${Depends}\n'
