#!/bin/sh
# Runs each fuzz target from its seeds for FUZZTIME (default: 2000 inputs).
set -eu
cd "$(dirname "$0")/.."
grep -rHo --include='*_test.go' '^func Fuzz[A-Za-z]*' . | while IFS=: read -r file declaration; do
	target=${declaration#func }
	echo "fuzzing $target"
	go test -run '^$' -fuzz "^$target\$" -fuzztime "${FUZZTIME:-2000x}" -fuzzminimizetime 100x "$(dirname "$file")" </dev/null
done
