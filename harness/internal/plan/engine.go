package plan

import "slices"

// An Engine is what runs a guest's instructions.
type Engine string

// The engines.
const (
	ICount Engine = "icount" // QEMU's emulator, counting them
	TCG    Engine = "tcg"    // QEMU's emulator in real time
	KVM    Engine = "kvm"    // the real processor, in a virtual machine on Linux
	HVF    Engine = "hvf"    // the same on macOS
	Host   Engine = "host"   // the real processor, in a container on the host's kernel
)

// EngineNames are the engines that users can ask for.
var EngineNames = []string{string(Host), string(KVM), string(HVF), string(TCG)}

// OwnKernel reports whether a guest boots the kernel of its release.
func (e Engine) OwnKernel() bool { return e != Host }

// Emulated reports whether the real processor does not run a guest's own instructions.
func (e Engine) Emulated() bool { return slices.Contains([]Engine{ICount, TCG}, e) }
