#!/busybox sh
# shellcheck shell=dash
# The initramfs: load the drivers, mount the disk and hand over to its init.
export PATH=/
busybox mount -t devtmpfs dev /dev
exec </dev/console >/dev/console 2>&1
for module in /modules/*; do
	# A user's own kernel refuses these, and has its drivers built in.
	busybox insmod "$module" 2>/dev/null
done
if ! busybox mount -t ext4 -o noatime /dev/vda /root; then
	echo "slowsince: this kernel cannot mount the disk; it needs virtio-pci, virtio-blk, virtio-net and ext4"
	exit 1
fi
busybox mount -o move /dev /root/dev
exec busybox switch_root /root "${slowsince_init:-/usr/lib/slowsince/init}"
