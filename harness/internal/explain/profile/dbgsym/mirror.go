package dbgsym

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/slowsince/slowsince/internal/process"
)

// defaultMirror returns the mirror from which mmdebstrap builds an image that names none.
func defaultMirror(ctx context.Context) (string, error) {
	dir, err := os.MkdirTemp("", "slowsince-mirror-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	// The hook fails on purpose: by then mmdebstrap has written its sources, and has downloaded nothing.
	cmd := exec.Command("mmdebstrap", "--quiet", "--mode=chrootless", "--variant=extract", "--skip=check",
		"--format=directory", `--setup-hook=cp "$1/etc/apt/sources.list" sources; exit 1`, "stable", "tree")
	cmd.Dir = dir
	stopped := process.Run(ctx, cmd)
	sources, _ := os.ReadFile(filepath.Join(dir, "sources"))
	var mirror string
	if _, err := fmt.Sscanf(string(sources), "deb %s", &mirror); err != nil {
		return "", fmt.Errorf("mmdebstrap did not name its default mirror: %w", cmp.Or(stopped, err))
	}
	return mirror, nil
}
