#!/bin/sh
# mmdebstrap's hooks. Usage: fetch.sh setup|extract TREE
# They run on the host, in the build's folder, and run nothing from the tree.
set -eu
tree=$2

if [ "$1" = setup ]; then
	# Extracting does not merge /usr, which Debian's installer has done since buster.
	for dir in $MERGED_DIRS; do
		mkdir -p "$tree/usr/$dir"
		ln -s "usr/$dir" "$tree/$dir"
	done
	exit
fi

find "$tree/var/cache/apt/archives" -name '*.deb' -exec cp -t "$DEBS" {} +
# apt-get download leaves out what the kernel depends on: udev and initramfs-tools.
export APT_CONFIG="$MMDEBSTRAP_APT_CONFIG"
cd boot
[ -z "$WITH_BUSYBOX" ] || apt-get -qq download busybox-static
[ -z "$KERNEL_PACKAGE" ] ||
	apt-get -qq download "$(apt-cache depends "$KERNEL_PACKAGE" | sed -n 's/.*Depends: \(linux-image-[0-9].*\)/\1/p' | head -n 1)"
