package images

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/qemu"
)

func request(t *testing.T, spec image.Spec) bootable.Request {
	c, err := cache.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return bootable.Request{Spec: spec, Cache: c, Progress: func(string) {}}
}

func hostFile(t *testing.T, content string) (path, digest string) {
	path = filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path, fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
}

var bootSector = strings.Repeat("\x00", 510) + "\x55\xaa"

func TestAnInputThatChangedAfterHashingIsRefused(t *testing.T) {
	if _, err := qemu.Version(); err != nil || runtime.GOOS != "linux" {
		t.Skip("needs Linux and QEMU")
	}
	path, _ := hostFile(t, bootSector)
	for _, spec := range []image.Spec{
		{Kind: image.Debian, Version: "bookworm", Arch: "amd64", Media: "file:///nowhere", Kernel: &image.Kernel{Path: path, SHA256: "earlier"}},
		{Kind: image.OwnDisk, Disk: &image.Disk{Path: path, Key: path, SHA256: "earlier"}},
	} {
		req := request(t, spec)
		_, err := Get(t.Context(), req)
		if left, _ := req.Cache.List(); err == nil || !strings.Contains(err.Error(), path+" has changed") || len(left) > 0 {
			t.Errorf("%s: got %v, and the cache holds %v", spec.Kind, err, left)
		}
	}
}

func TestADiskThatChangesDuringTheRunStartsNoGuest(t *testing.T) {
	path, digest := hostFile(t, bootSector)
	img, err := Get(t.Context(), request(t, image.Spec{Kind: image.OwnDisk, Disk: &image.Disk{Path: path, Key: path, SHA256: digest}}))
	if err = errors.Join(err, os.WriteFile(path, []byte(bootSector+"more"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if _, err := qemu.Start(t.Context(), qemu.Config{Disk: img.Disk}); err == nil || !strings.Contains(err.Error(), "has changed during the run") {
		t.Errorf("got %v", err)
	}
}

func TestAFailedBuildNamesItsStageAndAFullDisk(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /dev/full")
	}
	for script, full := range map[string]bool{"exit 1": false, "LC_ALL=C cp /bin/sh /dev/full": true} {
		kind := bootable.Kind{Get: func(ctx context.Context, req bootable.Request) (*bootable.Image, error) {
			return req.Cached(ctx, "image", nil, func(string) error {
				req.Progress("build: disk")
				_, err := process.Output(ctx, "sh", "-c", script)
				return err
			})
		}}
		_, err := getNamingStage(t.Context(), kind, request(t, image.Spec{}))
		if err == nil || !strings.Contains(err.Error(), `stage "build: disk"`) || errors.Is(err, syscall.ENOSPC) != full {
			t.Errorf("%s: got %v", script, err)
		}
	}
}
