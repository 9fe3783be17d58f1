//go:build guests

package e2e

import (
	"crypto/sha256"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/slowsince/slowsince/harness/internal/provision/remote"
	"github.com/slowsince/slowsince/images"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/qemu"
	"github.com/slowsince/slowsince/internal/testkit"
)

func debianImage(t *testing.T, spec image.Spec) *bootable.Image {
	spec.Kind = image.Debian
	img := testkit.Must(images.Get(t.Context(), bootable.Request{Spec: spec, Cache: testkit.Must(cache.Open(cacheDir)), Progress: func(string) {}}))
	t.Cleanup(func() { _ = img.Close() })
	return img
}

// The user's disk is made from a trixie/i386 image, whose packages have to be
// in working order to give it a boot loader and a user who may sudo.
func TestOwnDisk(t *testing.T) {
	t.Parallel()
	dir := project(t, `
releases:
  - {name: mine, arch: i386, disk: {path: disk.qcow2, key: id, user: alice}, files: {/opt/tool: tool}}
workloads:
  - {name: w, run: /opt/tool, verify: 'test "$(id -u) $(cat "$SLOWSINCE_OUTPUT")" = "0 i686"'}
`)
	img := debianImage(t, image.Spec{Version: "trixie", Arch: "i386", Packages: []string{"extlinux", "sudo"}})
	disk := filepath.Join(dir, "disk.qcow2")
	testkit.Must(process.Output(t.Context(), "cp", img.Disk.Path, disk))
	write(t, dir, "id", string(img.Login.Key), 0o600)
	write(t, dir, "tool", "#!/bin/sh\nuname -m\n", 0o755)

	m := img.Machine
	m.Memory = 256 << 20
	vm := testkit.Must(qemu.Start(t.Context(), qemu.Config{Machine: m, Engine: qemu.TCG, Disk: qemu.Disk{Path: disk, Format: "qcow2"}}))
	defer vm.Close()
	alive, cancel := vm.While(t.Context())
	defer cancel()
	conn := testkit.Must(remote.Dial(alive, remote.Target{Address: vm.Address(), Login: img.Login, Shell: "/bin/sh", Watchdog: time.Minute}))
	defer conn.Close()
	testkit.Must(conn.Ask(alive, `set -e; export PATH=/usr/sbin:/usr/bin
		useradd -m -p '*' alice; echo 'alice ALL=NOPASSWD: ALL' > /etc/sudoers.d/alice
		echo 'default /boot/vmlinuz initrd=/boot/initrd.img `+m.Append+`' > /boot/syslinux.cfg
		extlinux --install /boot`))
	_, _ = conn.Ask(alive, img.Reboot) // the connection ends with the guest
	<-alive.Done()
	if err := vm.Blame(t.Context(), nil); !errors.Is(err, qemu.ErrGuestExit) {
		t.Fatal(err)
	}

	before := sha256.Sum256(testkit.Must(os.ReadFile(disk)))
	command(t, dir, "run").expect(0)
	if sha256.Sum256(testkit.Must(os.ReadFile(disk))) != before {
		t.Error("the user's disk was written to")
	}
}

// talkingKernel returns a bzImage that prints text on the serial port and halts.
func talkingKernel(text string) string {
	code := "\xba\xf8\x03" // mov $0x3f8, %dx
	for _, c := range []byte(text) {
		code += string([]byte{0xb0, c, 0xee}) // mov $c, %al; out %al, %dx
	}
	kernel := make([]byte, 8<<10)
	copy(kernel[0x200:], "\xeb\x66HdrS\x02\x02") // a jump past the header, of version 2.02
	copy(kernel[0x268:], code+"\xf4\xeb\xfd")
	return string(kernel)
}

func TestLongAFailedInstallLeavesItsConsole(t *testing.T) {
	long(t)
	t.Parallel()
	const last = "Kernel panic - not syncing: planted"
	dir := project(t, "releases: [{image: debian/bookworm, kernel: ./bzImage}]\nworkloads: [{name: w, run: uname}]")
	write(t, dir, "bzImage", talkingKernel("starting\n"+last+"\n"), 0o644)
	f := subject(t, command(t, dir, "run", "--json", "--out", "run").expect(3).result(), "bookworm", "w").Failure
	if f == nil || !strings.Contains(f.Console, last) {
		t.Fatalf("got %+v, want a failure with the panic's whole line", f)
	}
	if log, err := os.ReadFile(filepath.Join(dir, "run", f.Log)); !strings.Contains(string(log), "starting\n"+last) {
		t.Errorf("the run's folder holds %q, %v", log, err)
	}
}
