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
export APT_CONFIG="$MMDEBSTRAP_APT_CONFIG"

# Fetches a package without what it depends on, for a kernel udev and initramfs-tools.
# "apt-get download" itself writes to / when the folder's path is near 300 bytes.
download() {
	apt-get -qq download --print-uris "$1" | tr -d "'" | {
		read -r uri _ _ hash
		/usr/lib/apt/apt-helper -qq download-file "$uri" "$PWD/boot/$1.deb" "$hash"
	}
}

[ -z "$WITH_BUSYBOX" ] || download busybox-static
[ -z "$KERNEL_PACKAGE" ] ||
	download "$(apt-cache depends "$KERNEL_PACKAGE" | sed -n 's/.*Depends: \(linux-image-[0-9].*\)/\1/p' | head -n 1)"
