package qemu

import (
	"context"
	"fmt"
	"os/exec"

	"github.com/slowsince/slowsince/internal/process"
)

// CheckEmulator returns an error if the installed QEMU cannot emulate one of CPUModels.
func CheckEmulator(model string) error {
	version, _ := Version() // a QEMU that does not run is reported where it is started
	return checkEmulator(version, model)
}

func checkEmulator(version, model string) error {
	var major, minor int
	if n, _ := fmt.Sscanf(version, "%d.%d", &major, &minor); n < 2 || model != "x86-64-v3" {
		return nil
	} else if major > 7 || major == 7 && minor >= 2 {
		return nil
	}
	return fmt.Errorf(`QEMU %d.%d cannot emulate AVX, which the default processor %s has; `+
		`install QEMU 7.2 or later, or set "machine: {cpu: x86-64-v2}"`, major, minor, model)
}

// Crawls reports whether an accelerator takes over a second of CPU time for the firmware alone, which the
// emulator runs in a tenth. On some virtual hosts KVM opens, and then interprets each instruction.
func Crawls(ctx context.Context, engine Engine) bool {
	cmd := exec.Command("/bin/sh", "-c", `ulimit -t 1 && exec "$@"`, "sh", Program("amd64"), "-accel", string(engine),
		"-nodefaults", "-no-user-config", "-display", "none", "-m", "32M", "-boot", "reboot-timeout=0", "-no-reboot")
	ctx, cancel := context.WithTimeout(ctx, monitorTimeout)
	defer cancel()
	return process.Killed(process.Run(ctx, cmd))
}
