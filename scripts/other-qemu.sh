#!/bin/sh
# Unpacks another version of QEMU from Debian's packages, beside the installed
# one and without root, and prints the folder to put first on PATH.
#
# Usage: other-qemu.sh FOLDER [SUITE]
# SUITE is trixie (QEMU 10) or, by default, trixie-backports (QEMU 11).
set -eu

mkdir -p "${1:?usage: other-qemu.sh FOLDER [SUITE]}"
dir=$(cd "$1" && pwd)
suite=${2:-trixie-backports}
base=${suite%-backports}
root=$dir/root

if [ ! -d "$dir/bin" ]; then
	rm -rf "$root" "$dir/bin.new"
	# The suite is added at the mirror that mmdebstrap has chosen for its base.
	mmdebstrap --quiet --mode=chrootless --variant=extract --format=directory --skip=check/chrootless \
		--keyring=/usr/share/keyrings/debian-archive-keyring.gpg --aptopt="APT::Default-Release \"$suite\"" \
		--setup-hook="[ $suite = $base ] || sed -i '1{p;s/ $base / $suite /}' \"\$1/etc/apt/sources.list\"" \
		--include=qemu-system-x86,qemu-utils "$base" "$root" >&2

	# Each program runs with its own loader and libraries, which are newer than the host's.
	lib=$root/usr/lib/$(uname -m)-linux-gnu
	loader=$(find "$lib" -maxdepth 1 -name 'ld-linux*' | head -n 1)
	mkdir "$dir/bin.new"
	for program in qemu-system-i386 qemu-system-x86_64 qemu-img; do
		firmware="-L '$root/usr/share/qemu' -L '$root/usr/share/seabios'"
		[ $program != qemu-img ] || firmware=
		cat >"$dir/bin.new/$program" <<-END
			#!/bin/sh
			QEMU_MODULE_DIR='$lib/qemu' exec '$loader' --library-path '$lib' '$root/usr/bin/$program' $firmware "\$@"
		END
		chmod 755 "$dir/bin.new/$program"
	done
	"$dir/bin.new/qemu-system-x86_64" --version >&2
	mv "$dir/bin.new" "$dir/bin"
fi
echo "$dir/bin"
