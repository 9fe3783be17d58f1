#!/bin/sh
# Usage: strace.sh SCRIPT FOLDER
# Runs SCRIPT under strace, prints the trace as it comes, and ends with SCRIPT's
# status. Its variables have a prefix, since a workload's parameters are variables too.
if ! command -v strace >/dev/null; then
	echo "the guest has no strace" >&2
	exit 127
fi
mkfifo "$2/trace" "$2/output"
cat "$2/trace" &
trace_reader=$!
# A pipe, as in a timing: some programs skip their work when stdout is /dev/null.
cat "$2/output" >/dev/null 2>&1 &

# With -D the tracer stands aside, so this ends when SCRIPT does.
trace_status=0
strace -D -f -qq -y -s 0 -e verbose=none -e signal=none -o "$2/trace" /bin/sh -e "$1" >"$2/output" || trace_status=$?

# The tracer lives on for as long as anything that SCRIPT left running.
(sleep 2 && kill "$trace_reader") >/dev/null 2>&1 &
wait "$trace_reader" 2>/dev/null || :
exit "$trace_status"
