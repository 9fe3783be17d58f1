#!/bin/sh
# Builds the release archives and their checksums into dist/, or the folder
# named. VERSION overrides what git describes, and TARGETS the list of systems.
set -eu
out=${1:-$(dirname "$0")/../dist}
mkdir -p "$out"
out=$(cd "$out" && pwd)
cd "$(dirname "$0")/.."

version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo devel)}
case $version in *[!A-Za-z0-9.+_-]*)
	echo "a version is letters, digits and .+_-, not \"$version\"" >&2
	exit 2
esac
module=$(${GO:-go} list -m)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

set --
for target in ${TARGETS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}; do
	name=slowsince-$version-${target%/*}-${target#*/}
	mkdir "$stage/$name"
	CGO_ENABLED=0 GOOS=${target%/*} GOARCH=${target#*/} ${GO:-go} build -trimpath \
		-ldflags "-s -w -X $module/harness/internal/cli.version=$version" \
		-o "$stage/$name/slowsince" ./harness/cmd/slowsince
	cp -R LICENSE README.md matrix.yaml docs examples "$stage/$name"
	tar -C "$stage" -czf "$out/$name.tar.gz" "$name"
	set -- "$@" "$name.tar.gz"
done

cd "$out"
if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi >SHA256SUMS
cat SHA256SUMS
