GO ?= go
BIN := bin/slowsince
GUEST_TESTS := $(GO) test -tags guests -count=1

.PHONY: build tools demo matrix test test-quick test-long test-faults test-freebsd test-soak fuzz bench bench-scale bench-bisect lint agents dist clean

build:
	CGO_ENABLED=0 $(GO) build -o $(BIN) ./harness/cmd/slowsince

tools: build
	@scripts/need.sh $$($(BIN) doctor --packages)

demo: tools
	$(BIN) run -f examples/debian.yaml --explain

# MEDIA=folder names FreeBSD's ISOs or dist sets, which are otherwise downloaded.
matrix: tools
	$(if $(MEDIA),SLOWSINCE_FREEBSD_MEDIA="$(abspath $(MEDIA))") $(BIN) run -f matrix.yaml --explain

# Everything that needs no media, real boots included.
test: tools
	@scripts/need.sh git git-lfs gcc libc6-dev busybox-static
	$(GUEST_TESTS) -timeout 30m ./...

# No boots, with the race detector.
test-quick:
	$(GO) test -race ./...

# More real guests than "make test" has time for.
test-long: tools
	@scripts/need.sh git gcc libc6-dev docker-registry umoci skopeo musl-tools busybox-static
	SLOWSINCE_TEST_LONG=1 $(GUEST_TESTS) -timeout 45m -run '^Test(Long|SimulatedTraps)' ./harness/e2e ./harness/internal/measure

# Real guests and a harness built with the race detector, broken in every way we know.
test-faults: tools
	SLOWSINCE_TEST_FAULTS=1 $(GUEST_TESTS) -timeout 45m -run '^TestFault' ./harness/e2e

test-freebsd: tools
	@test -n "$(MEDIA)" || { echo "usage: make test-freebsd MEDIA=folder-of-ISOs-or-sets" >&2; exit 2; }
	SLOWSINCE_TEST_MEDIA="$$(cd "$(MEDIA)" && pwd)" $(GUEST_TESTS) -v -timeout 90m -run '^TestFreeBSD' ./harness/e2e

# The measurements behind docs/figures.md that take many boots.
test-soak: tools
	SLOWSINCE_TEST_SOAK=1 $(GUEST_TESTS) -v -timeout 3h -run '^TestSoak$(SOAK)' ./harness/e2e

fuzz:
	scripts/fuzz.sh

bench: tools
	@scripts/need.sh openssh-client hyperfine
	$(GO) run ./harness/bench $(BIN) bin/bench-cache examples/debian.yaml

bench-scale: tools
	$(GO) run ./harness/bench $(BIN) bin/bench-cache --scale

bench-bisect: tools
	@scripts/need.sh git gcc libc6-dev hyperfine
	$(GO) run ./harness/bench/bisect $(BISECT) $(BIN) bin/bench-cache

lint:
	scripts/lint.sh

agents:
	guest/agent/build.sh

dist:
	scripts/dist.sh

clean:
	rm -rf bin dist
