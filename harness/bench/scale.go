//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/slowsince/slowsince/internal/process"
)

// scale shows what ten times the releases, or the users, cost the harness.
func scale(ctx context.Context, tl tool) error {
	dir, err := os.MkdirTemp("", "slowsince-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	tl.file = filepath.Join(dir, "matrix.yaml")
	if _, err := process.Output(ctx, "env", "SLOWSINCE_CACHE="+tl.cache, tl.binary, "images", "build",
		"debian/bookworm"); err != nil {
		return err
	}
	rows := fmt.Sprintln("releases   users   first run   harness CPU   harness memory")
	for _, size := range []struct{ releases, users int }{{3, 200}, {30, 200}, {1, 1000}, {1, 10_000}} {
		text := fmt.Sprintf("samples: {min: 1, max: 1}\nworkloads: [{use: multi-uid-ls, params: {users: "+
			"%d}}]\nreleases:\n", size.users)
		for i := range size.releases {
			text += fmt.Sprintf("  - {name: r%d, image: debian/bookworm}\n", i)
		}
		if err := os.WriteFile(tl.file, []byte(text), 0o600); err != nil {
			return err
		}
		t, err := tl.run(ctx, setting{cold: true})
		if err != nil {
			return err
		}
		rows += fmt.Sprintf("%8d %7d %9.1f s %11.1f s %13d MB\n", size.releases, size.users, t.took.Seconds(),
			t.harness.cpu.Seconds(), t.harness.megabytes)
	}
	fmt.Print(rows)
	return nil
}
