// Package qemu starts and controls one QEMU process: its command line, its
// monitor, its serial console, and saving and restoring its state.
package qemu

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
)

// An Engine is how the guest's instructions are run, and so what its clock means.
type Engine string

// The engines.
const (
	ICount Engine = "icount" // emulation; the guest's clock advances 1 ns an instruction
	TCG    Engine = "tcg"    // emulation in real time
	KVM    Engine = "kvm"
	HVF    Engine = "hvf"
)

// Accelerated reports whether the host's CPU runs the guest.
func (e Engine) Accelerated() bool { return e == KVM || e == HVF }

// A Machine is the virtual hardware.
type Machine struct {
	Arch    string // i386 or amd64
	Board   string // the value of -M
	CPU     string // the value of -cpu
	DiskBus string // ide or virtio
	NIC     string // a device model, such as e1000
	RNG     bool   // add a virtio entropy source
	Memory  int64  // bytes
	CPUs    int

	// Kernel, if set, is booted directly, with Initrd and the command line Append.
	Kernel, Initrd, Append string
	// CD, if set, is an ISO image to boot from.
	CD string
}

// A Disk is an image file on the host.
type Disk struct {
	Path   string
	Format string // raw or qcow2
	// Seen, if set, is the file as it must stay: a guest fails once it has changed.
	Seen os.FileInfo
}

// Program returns the name of the emulator for an architecture.
func Program(arch string) string {
	if arch == "i386" {
		return "qemu-system-i386"
	}
	return "qemu-system-x86_64"
}

// Descriptors that QEMU inherits. Passing these rather than paths means that
// nothing is left on disk, however we end.
const (
	fdMonitor = 3 + iota
	fdOverlay
	fdIncoming
	fdKernel
	fdInitrd
)

// A blockdev is an argument of -blockdev. The JSON form needs no escaping of
// commas in paths.
type blockdev struct {
	Node     string    `json:"node-name,omitempty"`
	Driver   string    `json:"driver"`
	Filename string    `json:"filename,omitempty"`
	Locking  string    `json:"locking,omitempty"`
	ReadOnly bool      `json:"read-only,omitempty"`
	Cache    *caching  `json:"cache,omitempty"`
	File     *blockdev `json:"file,omitempty"`
	Backing  string    `json:"backing,omitempty"`
}

type caching struct {
	NoFlush bool `json:"no-flush"`
}

func (b blockdev) String() string {
	text, _ := json.Marshal(b) // strings and bools cannot fail
	return string(text)
}

func fileNode(node string, d Disk, readOnly bool) blockdev {
	return blockdev{Node: node, Driver: d.Format, ReadOnly: readOnly, File: &blockdev{Driver: "file", Filename: d.Path}}
}

// Args returns QEMU's arguments for c.
func Args(c Config) []string {
	m := c.Machine
	args := []string{
		"-nodefaults", "-no-user-config", "-display", "none", "-no-reboot", "-S",
		"-M", m.Board, "-cpu", m.CPU, "-smp", strconv.Itoa(max(m.CPUs, 1)), "-m", fmt.Sprintf("%dM", m.Memory>>20),
		"-chardev", fmt.Sprintf("socket,id=qmp,fd=%d,server=on,wait=off", fdMonitor), "-qmp", "chardev:qmp",
		"-chardev", "stdio,id=console,signal=off", "-serial", "chardev:console",
	}
	if c.Engine == ICount {
		// With sleep=off an idle guest's clock races, and its time-outs fire.
		args = append(args, "-accel", "tcg", "-icount", "shift=0,sleep=on", "-rtc", "clock=vm")
	} else {
		args = append(args, "-accel", string(c.Engine))
	}
	args = append(args, diskArgs(c)...)

	// Port 0 lets QEMU pick a free one, which leaves no race for it.
	// An empty romfile spares the network boot ROM and its pause.
	args = append(args, "-netdev", "user,id=net,restrict=on,ipv6=off,hostfwd=tcp:127.0.0.1:0-:22",
		"-device", m.NIC+",netdev=net,romfile=")
	if m.RNG {
		args = append(args, "-device", "virtio-rng-pci")
	}
	if c.BootFiles != nil {
		m.Kernel, m.Initrd = fmt.Sprintf("/dev/fd/%d", fdKernel), fmt.Sprintf("/dev/fd/%d", fdInitrd)
	}
	if m.Kernel != "" {
		args = append(args, "-kernel", m.Kernel, "-append", m.Append)
	}
	if m.Initrd != "" {
		args = append(args, "-initrd", m.Initrd)
	}
	if c.State != nil {
		args = append(args, "-incoming", fmt.Sprintf("fd:%d", fdIncoming))
	}
	return args
}

func diskArgs(c Config) []string {
	var args []string
	disk := fileNode("disk", c.Disk, false)
	if c.Overlay != nil {
		args = append(args, "-blockdev", fileNode("base", c.Disk, true).String(), "-add-fd",
			fmt.Sprintf("fd=%d,set=1", fdOverlay))
		disk = fileNode("disk", Disk{Path: "/dev/fdset/1", Format: "qcow2"}, false)
		disk.Backing, disk.File.Locking = "base", "off"
	}
	disk.Cache = &caching{NoFlush: true} // nothing here has to survive a crash of the host
	device := "ide-hd,bus=ide.0,drive=disk"
	if c.Machine.DiskBus == "virtio" {
		device = "virtio-blk-pci,drive=disk"
	}
	// A full host disk stops the guest, where an I/O error would change what is measured.
	args = append(args, "-blockdev", disk.String(), "-device", device+",werror=stop")
	if c.Machine.CD != "" {
		args = append(args, "-blockdev", fileNode("cd", Disk{Path: c.Machine.CD, Format: "raw"}, true).String(),
			"-device", "ide-cd,bus=ide.1,drive=cd,bootindex=0")
	}
	return args
}
