#!/bin/sh
# Usage: pack.sh PACKAGE|/FILE...
# Prints a tar archive of the files, in a guest that is thrown away afterwards.
list=${SLOWSINCE_AGENT%/*}/pack
for name; do
	case $name in
	/*)
		# The kernel is reached through a link, and its content is wanted.
		if [ -L "$name" ]; then
			cp -pL "$name" "$list.file"
			mv -f "$list.file" "$name"
		fi
		printf '%s\n' "$name"
		;;
	*) /usr/bin/dpkg-query -L "$name" ;;
	esac
done >"$list.all"
# Folders are left out, and so are links at the top: /lib may be either.
while IFS= read -r file; do
	case $file in
	/usr/share/doc/* | /usr/share/man/* | /usr/share/info/*) ;;
	/*) if [ -f "$file" ] || { [ -L "$file" ] && [ -n "${file%/*}" ]; }; then printf '.%s\n' "$file"; fi ;;
	esac
done <"$list.all" >"$list"
IFS='
'
set -f
# shellcheck disable=SC2046 # one argument for each line, since the tar of Debian's busybox has no -T
tar -cf - -C / $(cat "$list")
