#!/bin/sh
# Installs those of the named Debian packages that are missing, saying so first.
# Where there is no apt it names them, and fails.
set -eu

missing=
for package in "$@"; do
	dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

if ! command -v apt-get >/dev/null; then
	echo "Please install these packages, given by their Debian names:$missing" >&2
	[ "$(uname)" != Darwin ] || echo "On macOS: brew install qemu" >&2
	exit 1
fi
sudo=
[ "$(id -u)" -eq 0 ] || sudo=sudo
echo "Installing missing packages with ${sudo:+sudo }apt-get:$missing" >&2
$sudo apt-get -qq update >&2
# shellcheck disable=SC2086 # one word for each package
$sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends $missing >/dev/null
