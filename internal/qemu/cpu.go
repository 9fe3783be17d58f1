package qemu

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"sync"

	"github.com/slowsince/slowsince/internal/process"
)

// CPUModels are the models that an amd64 guest can have. The first is the default.
var CPUModels = []string{"x86-64-v3", "x86-64-v2", "x86-64-v1"}

// The features are spelled out, since "max" and the named models differ between
// versions of QEMU. With xsave but no xsaveopt, Linux never finishes booting.
// erms and fsrm are left out: they steer libc to "rep movsb", which counts as an
// instruction for each byte. "enforce" makes an accelerator refuse a model that
// the host lacks, where it would otherwise drop features silently.
const (
	v2Features = "qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt"
	v3Features = v2Features + ",+avx,+avx2,+bmi1,+bmi2,+f16c,+fma,+abm,+movbe,+xsave,+xsaveopt,+aes,+pclmulqdq"
	strictly   = ",-svm,enforce" // qemu64 has AMD's svm, which an Intel host cannot give
)

// HostModel gives an accelerated guest all features of the host's processor.
const HostModel = "host"

// HostCPU identifies the host's processor and its features, for what must not move to another.
var HostCPU = sync.OnceValue(func() string {
	info, err := os.ReadFile("/proc/cpuinfo")
	if err != nil { // a Mac's name will do
		name, _ := os.Hostname()
		return name
	}
	return strings.Join(regexp.MustCompile(`(?m)^(model name|flags)\s*:.*$`).FindAllString(string(info), 2), "\n")
})

// WithCPU returns m with one of CPUModels. For "" it keeps the image's own CPU.
func (m Machine) WithCPU(model string) Machine {
	switch model {
	case "x86-64-v1":
		m.CPU = "qemu64"
	case "x86-64-v2":
		m.CPU = v2Features + strictly
	case "x86-64-v3":
		m.CPU = v3Features + strictly
	}
	return m
}

// Accelerator returns the one that this host may have for guests of an
// architecture, or "". Only a boot proves that it works.
func Accelerator(arch string) Engine {
	engine := accelerator(runtime.GOOS, runtime.GOARCH, arch)
	if engine == KVM {
		kvm, err := os.OpenFile("/dev/kvm", os.O_RDWR, 0)
		if err != nil {
			return ""
		}
		kvm.Close()
	}
	return engine
}

func accelerator(hostOS, hostArch, guestArch string) Engine {
	switch {
	case hostArch != "amd64":
		return ""
	case hostOS != "darwin":
		return KVM
	case guestArch == "amd64": // QEMU builds HVF only into qemu-system-x86_64
		return HVF
	}
	return ""
}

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
