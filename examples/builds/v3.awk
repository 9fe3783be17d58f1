#!/usr/bin/awk -f
# Prints each line the first time that it appears.
{
	for (i = 1; i <= count; i++)
		if (kept[i] == $0)
			next
	print kept[++count] = $0
}
