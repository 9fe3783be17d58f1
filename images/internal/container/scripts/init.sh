#!/usr/lib/slowsince/busybox sh
# shellcheck shell=dash disable=SC2154 # busybox comes from mount.sh
# Process 1. sshd runs outside the image, and gives every session /image as its root.
# shellcheck source=/dev/null
. /usr/lib/slowsince/mount.sh
set -e
# As a mount of its own, the root shows in /proc/mounts.
$busybox mount -o bind /image /image
for dir in proc sys dev .slowsince; do
	$busybox mount -o rbind "/$dir" "/image/$dir"
done
/.slowsince/busybox --install -s /.slowsince/bin
$busybox ifconfig lo up
$busybox ifconfig eth0 10.0.2.15 netmask 255.255.255.0 up
/usr/sbin/sshd -f /usr/lib/slowsince/sshd_config -o ChrootDirectory=/image
echo "slowsince: sshd is up"
# A shell that waits also reaps orphans.
while :; do $busybox sleep 1000000 || :; done
