#!/bin/sh
# Makes the OCI layout that examples/containers.yaml measures: two versions of an
# image with busybox and a program that drops repeated lines. It needs no container
# engine, only Debian's packages umoci and busybox-static.
set -eu
cd "$(dirname "$0")"
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"
mkdir -p "$root/bin" "$root/usr/bin"
cp "$(command -v busybox)" "$root/bin"
for program in bin/sh bin/seq usr/bin/awk; do
	ln -s /bin/busybox "$root/$program"
done

rm -rf layout
umoci init --layout layout
for version in v2 v3; do
	install -m 755 "../builds/$version.awk" "$root/bin/dedupe"
	umoci new --image "layout:$version"
	umoci insert --rootless --image "layout:$version" "$root" /
done
echo "Made $PWD/layout."
