#!/usr/bin/awk -f
# Prints each line the first time that it appears, and at the end how many there were.
{
	for (i = 1; i <= count; i++)
		if (kept[i] == $0)
			next
	print kept[++count] = $0
}
END { print count " different lines" > "/dev/stderr" }
