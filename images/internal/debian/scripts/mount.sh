# shellcheck shell=sh
# What both the first boot and later ones begin with.
export PATH=/usr/sbin:/usr/bin HOME=/root
busybox=/usr/lib/slowsince/busybox
$busybox mkdir -p /dev/pts /dev/shm
$busybox mount -t proc proc /proc
$busybox mount -t sysfs sys /sys
$busybox mount -t devpts devpts /dev/pts
$busybox mount -t tmpfs shm /dev/shm
$busybox ln -s /proc/self/fd /dev/fd
$busybox ln -s fd/0 /dev/stdin
$busybox ln -s fd/1 /dev/stdout
$busybox ln -s fd/2 /dev/stderr
$busybox hostname guest
