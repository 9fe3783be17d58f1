package qemu

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

// emptyMachine needs a real QEMU, since the causes are told by its words. It boots nothing.
func emptyMachine(t *testing.T) Config {
	if _, err := Version(); err != nil {
		t.Skip("needs QEMU")
	}
	disk := filepath.Join(t.TempDir(), "disk")
	if err := os.WriteFile(disk, make([]byte, 1<<20), 0o600); err != nil {
		t.Fatal(err)
	}
	return Config{Engine: TCG, Disk: Disk{Path: disk, Format: "raw"},
		Machine: Machine{Arch: "amd64", Board: "pc", CPU: "qemu64", NIC: "e1000", Memory: 32 << 20}}
}

// wrapQEMU puts a script in front of the real QEMU.
func wrapQEMU(t *testing.T, first string) {
	dir := t.TempDir()
	program, err := exec.LookPath(Program("amd64"))
	if err = errors.Join(err, os.WriteFile(filepath.Join(dir, Program("amd64")), []byte("#!/bin/sh\n"+first+"\nexec '"+program+"' \"$@\"\n"), 0o755)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}

func TestTheHostsMemoryIsToldFromADamagedState(t *testing.T) {
	c := emptyMachine(t)
	vm, err := Start(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	var saved bytes.Buffer
	err = vm.Save(t.Context(), &saved)
	if vm.Close(); err != nil {
		t.Fatal(err)
	}
	good := saved.Bytes()
	for name, each := range map[string]struct {
		state io.Reader
		first string
		want  error
	}{
		"whole":      {state: bytes.NewReader(good)},
		"cut short":  {state: bytes.NewReader(good[:len(good)/2]), want: ErrBadState},
		"junk":       {state: strings.NewReader(strings.Repeat("junk", 1<<18)), want: ErrBadState},
		"unreadable": {state: iotest.ErrReader(errors.New("bad checksum")), want: ErrBadState},
		"no memory":  {state: bytes.NewReader(good), first: "ulimit -v 700000", want: ErrHostMemory},
		"killed":     {state: bytes.NewReader(good), first: "kill -s KILL $$", want: ErrHostMemory},
	} {
		t.Run(name, func(t *testing.T) {
			wrapQEMU(t, each.first)
			c.State = each.state
			vm, err := Start(t.Context(), c)
			if err == nil {
				vm.Close()
			}
			if !errors.Is(err, each.want) || errors.Is(err, ErrBadState) && errors.Is(err, ErrHostMemory) {
				t.Errorf("got %v, want %v", err, each.want)
			}
		})
	}
}

func TestQEMUHasEveryCPUModel(t *testing.T) {
	c, seen := emptyMachine(t), map[string]bool{}
	for _, model := range CPUModels {
		c.Machine = c.Machine.WithCPU(model)
		if seen[c.Machine.CPU] {
			t.Errorf("%s is the same as another", model)
		}
		seen[c.Machine.CPU] = true
		vm, err := Start(t.Context(), c)
		if err != nil {
			t.Fatalf("%s: %v", model, err)
		}
		vm.Close()
	}
	if got := (Machine{CPU: "max"}).WithCPU("").CPU; got != "max" {
		t.Errorf("an earlier run's own disk gets %s", got)
	}
}

func TestAccelerators(t *testing.T) {
	for host, want := range map[[3]string]Engine{
		{"linux", "amd64", "i386"}: KVM, {"linux", "arm64", "amd64"}: "",
		{"darwin", "amd64", "amd64"}: HVF, {"darwin", "amd64", "i386"}: "",
	} {
		if got := accelerator(host[0], host[1], host[2]); got != want {
			t.Errorf("%v: got %q, want %q", host, got, want)
		}
	}
}
