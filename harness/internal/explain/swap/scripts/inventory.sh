#!/bin/sh
# Usage: inventory.sh [FILE...]
# Prints the kernel, those of the files that exist, and dpkg's packages.
echo "kernel $(uname -rv)"
for file; do
	[ ! -f "$file" ] || printf 'file %s\n' "$file"
done
if [ -x /usr/bin/dpkg-query ]; then
	/usr/bin/dpkg-query -W -f '${db:Status-Status} ${Package}\t${Version}\t${Provides}\t${Pre-Depends}\t${Depends}\n'
fi
