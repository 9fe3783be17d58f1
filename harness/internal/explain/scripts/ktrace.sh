#!/bin/sh
# Usage: ktrace.sh SCRIPT FOLDER MOST_SECONDS CUT_MARK MOST_BYTES
# Runs SCRIPT under ktrace, prints the trace, and ends with SCRIPT's status. Its
# variables have a prefix, since a workload's parameters are variables too.
if [ ! -x /usr/bin/ktrace ] || [ ! -x /usr/bin/kdump ]; then
	echo "the guest has no ktrace" >&2
	exit 127
fi
# With the stock 100, 5.x loses up to half of the records.
sysctl kern.ktrace.request_pool=50000 >/dev/null 2>&1 || :
mkfifo "$2/output"
# A pipe, as in a timing: some programs skip their work when stdout is /dev/null.
cat "$2/output" >/dev/null 2>&1 &
: >"$2/trace"
/usr/bin/ktrace -a -i -t cn -f "$2/trace" /bin/sh -e "$1" >"$2/output" &
trace_command=$!

# The kernel writes the trace, and no resource limit holds for that.
(
	trace_looks=$(($3 * 4))
	while [ "$trace_looks" -gt 0 ] && [ "$(wc -c <"$2/trace")" -lt "$5" ]; do
		trace_looks=$((trace_looks - 1))
		sleep 0.25
		[ ! -f "$2/ended" ] || exit 0
	done
	: >"$2/cut"
	/usr/bin/ktrace -C
	kill -KILL "$trace_command"
) >/dev/null 2>&1 &
trace_status=0
# This shell reports a killed child on stdout.
wait "$trace_command" >/dev/null || trace_status=$?
: >"$2/ended"
/usr/bin/ktrace -C

# On 5.x a kernel thread is still writing what it has queued.
trace_size=
while [ "$trace_size" != "$(wc -c <"$2/trace")" ]; do
	trace_size=$(wc -c <"$2/trace")
	sleep 0.2
done
/usr/bin/kdump -f "$2/trace"
[ ! -f "$2/cut" ] || echo "$4"
exit "$trace_status"
