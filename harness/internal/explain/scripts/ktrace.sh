#!/bin/sh
# shellcheck disable=SC2004 # the sh of FreeBSD 5.0 and 5.1 rejects a bare name in arithmetic
# Usage: ktrace.sh SCRIPT FOLDER MOST_SECONDS CUT_MARK MOST_BYTES
# Runs SCRIPT under ktrace, prints the trace, and ends with SCRIPT's status. Its
# variables have a prefix, since a workload's parameters are variables too.
if [ ! -x /usr/bin/ktrace ] || [ ! -x /usr/bin/kdump ]; then
	echo "the guest has no ktrace" >&2
	exit 127
fi
# With the stock 100, 5.x loses up to half of the records. If this is refused, the losses are reported.
sysctl kern.ktrace.request_pool=50000 >/dev/null 2>&1 || :
mkfifo "$2/output"
# A pipe, as in a timing: some programs skip their work when stdout is /dev/null.
cat "$2/output" >/dev/null &
: >"$2/trace"
/usr/bin/ktrace -a -i -t cn -f "$2/trace" /bin/sh -e "$1" >"$2/output" &
trace_command=$!

# The kernel writes the trace, and no resource limit holds for that.
(
	# However the watcher ends, the command must not go on unwatched.
	trap '[ -f "$2/ended" ] || kill -KILL "$trace_command" || :' EXIT
	trace_looks=$(($3 * 4))
	while [ "$trace_looks" -gt 0 ] && [ "$(wc -c <"$2/trace")" -lt "$5" ] && [ ! -f "$2/ended" ]; do
		trace_looks=$(($trace_looks - 1))
		sleep 0.25
	done
	if [ ! -f "$2/ended" ]; then
		: >"$2/cut"
		/usr/bin/ktrace -C
	fi
	: >"$2/watched"
) >/dev/null &
trace_watcher=$!
trace_status=0
# This shell reports a killed child on stdout.
wait "$trace_command" >/dev/null || trace_status=$?
: >"$2/ended"
/usr/bin/ktrace -C
wait "$trace_watcher" >/dev/null || :
if [ ! -f "$2/watched" ]; then
	echo "the watcher of the trace's size failed" >&2
	exit 126
fi

# On 5.x a kernel thread is still writing what it has queued.
trace_size=
while [ "$trace_size" != "$(wc -c <"$2/trace")" ]; do
	trace_size=$(wc -c <"$2/trace")
	sleep 0.2
done
/usr/bin/kdump -f "$2/trace"
[ ! -f "$2/cut" ] || echo "$4"
exit "$trace_status"
