#!/bin/sh
# Builds the three agents into the folder given (default: bin, beside this
# script). Needs gcc and GNU ld for x86-64, and no libc.
set -eu
export LC_ALL=C
out=$(realpath "${1:-$(dirname "$0")/bin}")
cd "$(dirname "$0")"
hash=$(cat ./*.c ./*.h build.sh | sha256sum | cut -d' ' -f1)

build() {
	name=$1
	shift
	# No SSE: old kernels may leave it off. FreeBSD 5 refuses a position-independent
	# program, and wants no more than one text and one data segment.
	"${CC:-gcc}" "$@" -std=c11 -Os -Wall -Wextra -Werror -DSOURCE_HASH="\"$hash\"" \
		-ffreestanding -nostdlib -static -fno-pie -no-pie -fno-stack-protector -fcf-protection=none \
		-fno-asynchronous-unwind-tables -mgeneral-regs-only -s \
		-Wl,--build-id=none,-z,noseparate-code,-z,noexecstack -o "$out/$name" ./*.c
	chmod 644 "$out/$name"
}

build linux-amd64 -m64
build linux-i386 -m32 -march=i486
build freebsd-i386 -m32 -march=i486 -DON_FREEBSD
# FreeBSD runs a static program only if byte 7, the ABI, is 9.
printf '\011' | dd of="$out/freebsd-i386" bs=1 seek=7 conv=notrunc 2>/dev/null
