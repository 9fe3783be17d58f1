#!/bin/sh
# Usage: memory.sh SCRIPT FOLDER SECONDS
# Runs SCRIPT, looks at each process's memory every so many SECONDS, and prints
# what it saw. The first look is before the start, so it shows only servers.
memory_look() {
	echo look
	if [ "$SLOWSINCE_OS" = freebsd ]; then
		/bin/ps -ax -o pid -o rss -o ucomm
	else # grep fails if a process ends meanwhile
		grep -s -e '^500$' -e ^Name: -e ^VmHWM: /proc/[0-9]*/oom_score_adj /proc/[0-9]*/status || :
	fi
}
# What a user's script starts has the OOM score 500, and so had this script.
memory_score() { [ "$SLOWSINCE_OS" = freebsd ] || echo "$1" >/proc/self/oom_score_adj; }
memory_score 499
memory_look >"$2/looks"
mkfifo "$2/output"
cat "$2/output" >/dev/null &
(
	memory_status=0
	# shellcheck disable=SC2086 # it is several words, or none
	(memory_score 500 && exec $SLOWSINCE_AS_USER "$SLOWSINCE_SHELL" -e "$1") >"$2/output" || memory_status=$?
	echo "$memory_status" >"$2/status"
) &
until [ -s "$2/status" ]; do
	memory_look
	sleep "$3"
done >>"$2/looks"
memory_look >>"$2/looks"
cat "$2/looks"
exit "$(cat "$2/status")"
