#!/bin/sh
# shellcheck disable=SC2154 # busybox comes from mount.sh
# Process 1: the network and sshd, and nothing that could wake during a sample.
# shellcheck source=/dev/null
. /usr/lib/slowsince/mount.sh
# Boot settings, for variants that ask for a reboot.
for file in /etc/sysctl.d/*.conf /etc/sysctl.conf; do
	[ ! -f "$file" ] || $busybox sysctl -q -e -p "$file"
done
[ ! -x /etc/rc.local ] || /etc/rc.local
$busybox ifconfig lo up
$busybox ifconfig eth0 10.0.2.15 netmask 255.255.255.0 up
$busybox mkdir -p /run/sshd
/usr/sbin/sshd -f /usr/lib/slowsince/sshd_config || exit
echo "slowsince: sshd is up"
# A shell that waits also reaps orphans.
while :; do $busybox sleep 1000000; done
