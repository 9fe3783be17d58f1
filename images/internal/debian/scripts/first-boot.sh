#!/bin/sh
# shellcheck disable=SC2154 # busybox comes from mount.sh
# Runs the maintainer scripts of the packages that the host has unpacked. Here
# they run as root, in the system that they are meant for, and need no
# privilege on the host.
# shellcheck source=/dev/null
. /usr/lib/slowsince/mount.sh
export DEBIAN_FRONTEND=noninteractive DEBCONF_NONINTERACTIVE_SEEN=true LC_ALL=C
trap 'echo; echo slowsince-failed; $busybox sleep 60' EXIT
set -e

echo "slowsince-step: basics"
ln -sf mawk /usr/bin/awk # until mawk is configured
cp /usr/share/base-passwd/passwd.master /etc/passwd
cp /usr/share/base-passwd/group.master /etc/group
echo 'sshd:*:100:65534::/run/sshd:/usr/sbin/nologin' >>/etc/passwd
sh /usr/lib/slowsince/owners.sh
ldconfig

echo "slowsince-step: preinst"
while read -r name arch script; do
	DPKG_MAINTSCRIPT_PACKAGE=$name DPKG_MAINTSCRIPT_ARCH=$arch DPKG_MAINTSCRIPT_NAME=preinst \
		DPKG_ADMINDIR=/var/lib/dpkg DPKG_ROOT='' "$script" install </dev/null
done </usr/lib/slowsince/preinsts

echo "slowsince-step: configure"
# Every package takes these three for granted.
dpkg --force-unsafe-io --force-depends --configure base-passwd base-files mawk
dpkg --force-unsafe-io --force-confold --configure --pending </dev/null

echo "slowsince-step: finish"
$busybox mount -o remount,ro /
sync
trap - EXIT
echo slowsince-done
$busybox reboot -f
