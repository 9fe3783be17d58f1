#!/usr/bin/awk -f
# Prints each line the first time that it appears.
!seen[$0]++
