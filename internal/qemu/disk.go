package qemu

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"github.com/slowsince/slowsince/internal/process"
)

func (d Disk) checkUnchanged() error {
	if d.Seen == nil {
		return nil
	}
	now, err := os.Stat(d.Path)
	if err == nil && (!os.SameFile(now, d.Seen) || now.Size() != d.Seen.Size() ||
		!now.ModTime().Equal(d.Seen.ModTime())) {
		return fmt.Errorf("%s has changed during the run; start a new run", d.Path)
	}
	return err
}

// Scratch returns an empty file in dir that has no name, so that it goes with
// the last process that has it open.
func Scratch(dir string) (*os.File, error) {
	f, err := os.CreateTemp(dir, ".scratch-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(f.Name()); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// NewOverlay returns a scratch file in dir that is an empty overlay for base.
func NewOverlay(ctx context.Context, dir string, base Disk) (*os.File, error) {
	out, err := process.Output(ctx, "qemu-img", "info", "--output=json", "-f", base.Format, base.Path)
	if err != nil {
		return nil, err
	}
	var info struct {
		Size int64 `json:"virtual-size"`
	}
	if err := json.Unmarshal([]byte(out), &info); err != nil {
		return nil, fmt.Errorf("qemu-img info: %w", err)
	}
	f, err := Scratch(dir)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("qemu-img", "create", "-q", "-f", "qcow2", "/dev/fd/3", strconv.FormatInt(info.Size, 10))
	cmd.ExtraFiles = []*os.File{f}
	if err := process.Run(ctx, cmd); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Compact turns a sparse raw disk into a qcow2 file, which stays small when a
// CI system archives the cache, and deletes the raw one.
func Compact(ctx context.Context, raw, qcow2 string) error {
	if _, err := process.Output(ctx, "qemu-img", "convert", "-f", "raw", "-O", "qcow2", raw, qcow2); err != nil {
		return err
	}
	return os.Remove(raw)
}

// Version returns the installed QEMU's version, with its packager's suffix.
var Version = sync.OnceValues(func() (string, error) {
	out, err := process.Output(context.Background(), Program("amd64"), "--version")
	if err != nil {
		return "", fmt.Errorf("cannot run QEMU (see \"slowsince doctor\"): %w", err)
	}
	first, _, _ := strings.Cut(out, "\n")
	return strings.TrimPrefix(first, "QEMU emulator version "), nil
})
