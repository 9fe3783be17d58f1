#!/bin/sh
# A short loop, which shows whether a command gets the CPU to itself.
i=0
while [ "$i" -lt 2000 ]; do
	# shellcheck disable=SC2004 # the sh of FreeBSD 5.0 and 5.1 needs the dollar
	i=$(($i + 1))
done
