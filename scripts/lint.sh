#!/bin/sh
# Lints everything, tests too. Installs the Go linters at these versions into bin/.
set -eu
cd "$(dirname "$0")/.."
scripts/need.sh shellcheck gcc
export GOBIN="$PWD/bin"
go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12

unformatted=$(gofmt -l .)
[ -z "$unformatted" ] || { echo "gofmt would change: $unformatted" >&2; exit 1; }
go mod tidy -diff
go vet -tags guests ./...
GOOS=darwin GOARCH=arm64 go vet ./...
bin/golangci-lint run --allow-parallel-runners ./...
git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck
bin/actionlint

# The C agent compiles with -Wall -Wextra -Werror.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
guest/agent/build.sh "$scratch"
