#!/bin/sh
# Kills the command that the agent, which is $1, is timing. The agent then clears up and reports as usual.
# "read" drops the zero bytes between a process's arguments, and fails for want of a newline.
is_timer() {
	line=
	read -r line <"/proc/$2/cmdline"
	case $line in "$1time"*) ;; *) return 1 ;; esac
}
for folder in /proc/[0-9]*; do
	read -r stat <"$folder/stat" || continue
	parent=${stat##*) ? }
	if is_timer "$1" "${parent%% *}" && ! is_timer "$1" "${folder#/proc/}"; then
		kill -9 "${folder#/proc/}"
	fi
done 2>/dev/null
exit 0
