#!/bin/sh
# Usage: software.sh [FILE...]
# Prints the kernel, each program or library with its digest, and what dpkg knows of them.
echo "kernel $(uname -sr)"
owned=
describe() {
	[ -f "$1" ] || return 0
	real=$(realpath "$1") || real=$1
	if [ "$SLOWSINCE_OS" = freebsd ]; then sum=$(md5 <"$real"); else sum=$(md5sum <"$real"); fi
	printf 'file %s %s\n' "${sum%% *}" "$real"
	# Before /usr was merged, packages listed their files under /bin and /lib.
	owned="$owned $real ${real#/usr}"
}
set -f
for file; do
	describe "$file"
	if [ "$SLOWSINCE_OS" != linux ] || [ ! -f "$file" ]; then continue; fi
	# The kernel itself loads a script's interpreter and the run-time linker, unseen by strace.
	for loader in $(head -c 1024 "$file" | tr '\0' '\n' | sed -n -e '1s|^#! *\(/[^ ]*\).*|\1|p' -e '\|^/lib[^ ]*/ld-[^ ]*$|p'); do
		describe "$loader"
	done
done
if [ -n "$owned" ] && [ -x /usr/bin/dpkg-query ]; then
	# shellcheck disable=SC2086 # one argument for each path
	dpkg-query -S $owned 2>/dev/null | sed 's/^/owner /'
	dpkg-query -W -f 'version ${Package} ${Version}\n' || :
fi
