#!/bin/sh
# shellcheck disable=SC2004 # written like ktrace.sh
# Usage: strace.sh SCRIPT FOLDER MOST_SECONDS CUT_MARK
# Runs SCRIPT under strace, prints the trace as it comes, and ends with SCRIPT's
# status. Its variables have a prefix, since a workload's parameters are variables too.
if ! strace -V >/dev/null 2>&1; then
	echo "the guest has no strace" >&2
	exit 127
fi
mkfifo "$2/output"
# A pipe, as in a timing: some programs skip their work when stdout is /dev/null.
cat "$2/output" >/dev/null &

# The trace goes through a file. In a pipe, each line would wake the reader and
# sshd, and a switch of process is what costs most under emulation.
: >"$2/trace"
(
	trace_looks=$(($3 * 5))
	until [ -f "$2/ended" ]; do
		cat
		trace_looks=$(($trace_looks - 1))
		[ "$trace_looks" -ge 0 ] || printf '\n%s\n' "$4" # at which the host ends the guest
		sleep 0.2
	done
	cat
) <"$2/trace" &
trace_reader=$!

# With -D the tracer stands aside, so this ends when SCRIPT does, whatever SCRIPT left running.
trace_status=0
# shellcheck disable=SC2086 # it is several words, or none
strace -D -f -qq -y -s 0 -e verbose=none -e signal=none -o "$2/trace" \
	$SLOWSINCE_AS_USER "$SLOWSINCE_SHELL" -e "$1" >"$2/output" || trace_status=$?
: >"$2/ended"
if ! wait "$trace_reader"; then
	printf '\n%s\n' "$4" # so that the part that was sent does not pass for the whole
	exit 126
fi
exit "$trace_status"
