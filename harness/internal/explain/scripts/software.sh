#!/bin/sh
# Usage: software.sh [FILE...]
# Prints the kernel, each program or library with its digest, those of the
# servers too, and what dpkg knows of them.
servers=
if [ "$SLOWSINCE_OS" = linux ]; then
	# A server is what a user's script left running, and has inherited its OOM score.
	for process in /proc/[0-9]*; do
		read -r score 2>/dev/null <"$process/oom_score_adj" || continue
		if [ "$score" != 500 ] || [ "$process" = /proc/$$ ]; then continue; fi
		# It may have ended meanwhile.
		servers="$servers $(sed -n 's|^[^ ]* ..x. [^/]*\(/[^ ]*\)$|\1|p' "$process/maps" 2>/dev/null || :)"
	done
fi

echo "kernel $(uname -sr)"
owned=
describe() {
	[ -f "$2" ] || return 0
	real=$(realpath "$2")
	if [ "$SLOWSINCE_OS" = freebsd ]; then sum=$(md5 <"$real"); else sum=$(md5sum <"$real"); fi
	printf '%s %s %s\n' "$1" "${sum%% *}" "$real"
	# Before /usr was merged, packages listed their files under /bin and /lib.
	owned="$owned $real ${real#/usr}"
	if [ "${2##*/}" != "${real##*/}" ]; then
		printf 'link %s\n' "$2"
		owned="$owned $2 ${2#/usr}"
	fi
}
set -f
for file; do
	describe file "$file"
	case $file in *.so | *.so.*) continue ;; esac
	[ -f "$file" ] || continue
	start=$(head -c 4096 "$file" | tr -c ' -~' '\n')
	# A program names its run-time linker near its start.
	case $start in
	?ELF*/ld-*) ;;
	?ELF*) echo static ;;
	esac
	[ "$SLOWSINCE_OS" = linux ] || continue
	# The kernel itself loads a script's interpreter and the run-time linker, unseen by strace.
	for loader in $(printf '%s\n' "$start" | sed -n -e '1s|^#! *\(/[^ ]*\).*|\1|p' -e '\|^/lib[^ ]*/ld-[^ ]*$|p'); do
		describe file "$loader"
	done
done
# shellcheck disable=SC2086 # one argument for each path
for file in $(printf '%s\n' $servers | sort -u); do describe server "$file"; done
if [ -n "$owned" ] && [ -x /usr/bin/dpkg-query ]; then
	# shellcheck disable=SC2086 # as above; it complains of each path that no package has
	/usr/bin/dpkg-query -S $owned 2>/dev/null | sed 's/^/owner /'
	/usr/bin/dpkg-query -W -f 'version ${Package} ${Version}\n'
fi
