package qemu

import (
	"os"
	"strings"
	"testing"
)

func TestArgs(t *testing.T) {
	const common = `-nodefaults -no-user-config -display none -no-reboot -S `
	const wiring = ` -chardev socket,id=qmp,fd=3,server=on,wait=off -qmp chardev:qmp -chardev stdio,id=console,signal=off -serial chardev:console `
	const network = ` -netdev user,id=net,restrict=on,ipv6=off,hostfwd=tcp:127.0.0.1:0-:22 `
	for name, c := range map[string]struct {
		config Config
		want   string
	}{
		"a restored Linux guest": {
			Config{Engine: ICount, Disk: Disk{Path: "/a b,c/disk", Format: "qcow2"}, Overlay: os.Stdin, State: strings.NewReader(""),
				Machine: Machine{Board: "pc", CPU: "qemu64", DiskBus: "virtio", NIC: "virtio-net-pci", RNG: true, Memory: 512 << 20, CPUs: 2, Kernel: "k", Initrd: "i", Append: "quiet"}},
			common + `-M pc -cpu qemu64 -smp 2 -m 512M` + wiring + `-accel tcg -icount shift=0,sleep=on -rtc clock=vm` +
				` -blockdev {"node-name":"base","driver":"qcow2","read-only":true,"file":{"driver":"file","filename":"/a b,c/disk"}} -add-fd fd=4,set=1` +
				` -blockdev {"node-name":"disk","driver":"qcow2","cache":{"no-flush":true},"file":{"driver":"file","filename":"/dev/fdset/1","locking":"off"},"backing":"base"}` +
				` -device virtio-blk-pci,drive=disk,werror=stop` + network + `-device virtio-net-pci,netdev=net,romfile= -device virtio-rng-pci` +
				` -kernel k -append quiet -initrd i -incoming fd:5`,
		},
		"an installer": {
			Config{Engine: TCG, Disk: Disk{Path: "d", Format: "raw"}, Machine: Machine{Board: "pc,acpi=off", CPU: "qemu32,-apic", DiskBus: "ide", NIC: "e1000", Memory: 256 << 20, CD: "c"}},
			common + `-M pc,acpi=off -cpu qemu32,-apic -smp 1 -m 256M` + wiring + `-accel tcg` +
				` -blockdev {"node-name":"disk","driver":"raw","cache":{"no-flush":true},"file":{"driver":"file","filename":"d"}} -device ide-hd,bus=ide.0,drive=disk,werror=stop` +
				` -blockdev {"node-name":"cd","driver":"raw","read-only":true,"file":{"driver":"file","filename":"c"}} -device ide-cd,bus=ide.1,drive=cd,bootindex=0` +
				network + `-device e1000,netdev=net,romfile=`,
		},
	} {
		if got := strings.Join(Args(c.config), " "); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}
