package qemu

import (
	"context"
	"fmt"
	"regexp"
)

// Forward makes one more port of the guest reachable on 127.0.0.1, and returns its address there.
func (vm *VM) Forward(ctx context.Context, port int) (string, error) {
	if _, err := vm.human(ctx, fmt.Sprintf("hostfwd_add net tcp:127.0.0.1:0-:%d", port)); err != nil {
		return "", err
	}
	return vm.forwarded(ctx, port)
}

// forwarded returns the address that QEMU has picked for a port of the guest.
func (vm *VM) forwarded(ctx context.Context, port int) (string, error) {
	table, err := vm.human(ctx, "info usernet")
	if err != nil {
		return "", err
	}
	m := regexp.MustCompile(fmt.Sprintf(`HOST_FORWARD\]\s+\d+\s+127\.0\.0\.1\s+(\d+)\s+\S+\s+%d\s`,
		port)).FindStringSubmatch(table)
	if m == nil {
		return "", fmt.Errorf("QEMU does not forward port %d: %s", port, table)
	}
	return "127.0.0.1:" + m[1], nil
}
