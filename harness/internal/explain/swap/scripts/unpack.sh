#!/bin/sh
# Usage: unpack.sh ARCHIVE TOOLS_FOLDER
# One process replaces all the files, so no program starts while libc and the
# run-time linker disagree. Those that are running keep their old files.
PATH=$PATH:$2
tar -xf "$1" -C /
rm "$1"
if [ -f /etc/ld.so.cache ] && [ -x /sbin/ldconfig ]; then /sbin/ldconfig; fi
