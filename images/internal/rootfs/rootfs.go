// Package rootfs turns a tree of files into a Linux guest's disk, without root.
// The kernel and the initramfs lie beside the disk, and QEMU boots them directly.
package rootfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/qemu"
)

// Files beside the disk, and the folder on it that holds our init and sshd's settings.
const (
	KernelFile = "vmlinuz"
	InitrdFile = "initrd.img"
	ToolDir    = "usr/lib/slowsince"
)

// Hosts is the guests' /etc/hosts.
const Hosts = "127.0.0.1 localhost guest\n"

// Preamble begins the scripts that run the host's tools. fakeroot before 1.35
// closes every possible descriptor, which takes minutes where the limit is near
// 2^30, as in some containers. Only a lower hard limit makes ulimit fail.
const Preamble = "umask 022; ulimit -S -n 1024 2>/dev/null; "

// commandLine takes from the kernel what differs from boot to boot. panic=-1
// ends QEMU at once, and without tsc=reliable a watchdog timer wakes twice a second.
const commandLine = "console=ttyS0 quiet panic=-1 nokaslr norandmaps tsc=reliable no_timer_check cryptomgr.notests"

// Machine returns the machine that boots the kernel and the initramfs in dir.
func Machine(arch, dir string) qemu.Machine {
	cpu := "qemu64"
	if arch == "i386" {
		cpu = "qemu32,+nx"
	}
	return qemu.Machine{Arch: arch, Board: "pc", CPU: cpu, DiskBus: "virtio", NIC: "virtio-net-pci", RNG: true,
		Kernel: filepath.Join(dir, KernelFile), Initrd: filepath.Join(dir, InitrdFile), Append: commandLine}
}

// Suit gives an image its machine, and the line that its init prints when it is up.
func Suit(img *bootable.Image, arch string) {
	img.Machine, img.Ready = Machine(arch, filepath.Dir(img.Disk.Path)), "slowsince: sshd is up"
}

// Reboot returns a script that reboots a guest whose init knows no signals.
func Reboot(busybox string) string {
	return "echo u > /proc/sysrq-trigger; sync; " + busybox + " reboot -f"
}

// A Tree is a guest's files while they are put together.
type Tree interface {
	WriteFile(name string, data []byte, mode os.FileMode) error
}

// AddKeys makes an image's SSH keys. It saves the host's half in dir, and the guest's in tree.
func AddKeys(tree Tree, dir string) error {
	hostKey, authorized, err := bootable.NewKeys(dir)
	if err != nil {
		return err
	}
	return errors.Join(tree.WriteFile(ToolDir+"/authorized_keys", authorized, 0o644),
		tree.WriteFile(ToolDir+"/host_key", hostKey, 0o600))
}

// Format makes a raw ext4 disk of the folder work/tree, and returns its path. The
// files are root's. If there is an archive, it becomes that folder first, and
// keeps its owners and modes. No member of it may lie below a symbolic link.
func Format(ctx context.Context, work string, size int64, archive io.Reader) (string, error) {
	script := `PATH=$PATH:/usr/sbin:/sbin; exec mke2fs "$@"`
	if archive != nil { // fakeroot remembers owners only while it runs
		script = "mkdir tree && tar -x -p -f - --numeric-owner --same-owner --warning=no-timestamp -C tree || " +
			"exit; " + script
	}
	// The fixed hash seed gives a directory the same order in every image. The
	// features are named, since a new mke2fs would choose some that an old kernel
	// lacks. There is no journal, whose commits would land in samples.
	mkfs := exec.Command("/bin/sh", "-c", Preamble+`exec fakeroot sh -c "$@"`, "sh", script, "mke2fs",
		"-q", "-b", "4096", "-I", "256", "-i", "8192", "-m", "0",
		"-O", "none,ext_attr,dir_index,filetype,extent,flex_bg,sparse_super,large_file,huge_file,dir_nlink,extra_isize",
		"-E", "hash_seed=736c6f77-7369-6e63-6500-000000000001,root_owner=0:0",
		"-d", "tree", "disk.raw", fmt.Sprintf("%dk", size>>10))
	mkfs.Dir, mkfs.Stdin, mkfs.Env = work, archive, append(os.Environ(), "LC_ALL=C", "TAR_OPTIONS=")
	err := process.Run(ctx, mkfs)
	if err != nil && strings.Contains(err.Error(), "Could not allocate") {
		err = fmt.Errorf("the files do not fit on the guest's disk; raise machine.disk: %w", err)
	}
	return filepath.Join(work, "disk.raw"), err
}
