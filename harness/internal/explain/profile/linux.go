package profile

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/explain/profile/symbols"
	"github.com/slowsince/slowsince/harness/internal/explain/script"
	"github.com/slowsince/slowsince/harness/internal/provision/perf"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/seq"
)

const (
	// maxFiles bounds the work for a command that runs a new program each time.
	maxFiles    = 400
	maxKallsyms = 64 << 20
	scriptLimit = 5 * time.Minute
)

// describeLinux finds the symbols and the package of each file.
func describeLinux(ctx context.Context, g Guest, c *cache.Cache, files []*file) error {
	var onDisk []*file
	var paths []string
	for _, f := range files {
		if f.path == evidence.KernelFile {
			text, err := kallsyms(ctx, g, c)
			if err != nil {
				return err
			}
			f.Table = *symbols.ReadKallsyms(string(text))
		} else if f.onDisk() && len(onDisk) < maxFiles {
			onDisk, paths = append(onDisk, f), append(paths, f.path)
		}
	}
	found, err := readTables(ctx, g, paths)
	if err != nil {
		return err
	}
	var stripped []*file
	var debugPaths []string
	for i, f := range onDisk {
		// Another inode means that the file was replaced, or ran in a chroot.
		if found[i].table == nil || found[i].inode != f.inode {
			continue
		}
		if f.Table = *found[i].table; !f.Full && len(f.BuildID) > 2 {
			stripped = append(stripped, f)
			debugPaths = append(debugPaths, "/usr/lib/debug/.build-id/"+f.BuildID[:2]+"/"+f.BuildID[2:]+".debug")
		}
	}
	if found, err = readTables(ctx, g, debugPaths); err != nil {
		return err
	}
	for i, f := range stripped {
		if debug := found[i].table; debug != nil && f.SameBuild(debug) {
			f.Extend(debug)
		}
	}
	return findPackages(ctx, g, onDisk)
}

var codename = regexp.MustCompile(`(?m)^VERSION_CODENAME=(\w+)$`)

// debianSuite returns "" for any other system, even one that is derived from Debian.
func debianSuite(ctx context.Context, g perf.Reader) (string, error) {
	parts, err := g.ReadRanges(ctx, []perf.Range{{Path: "/etc/os-release", Length: 4 << 10}})
	if err != nil {
		return "", err
	}
	if m := codename.FindSubmatch(parts[0].Data); m != nil && bytes.Contains(parts[0].Data, []byte("\nID=debian\n")) {
		return string(m[1]), nil
	}
	return "", nil
}

// kallsyms returns the kernel's symbols, which take a guest seconds to list.
func kallsyms(ctx context.Context, g perf.Reader, c *cache.Cache) ([]byte, error) {
	const path = "/proc/kallsyms"
	// The notes hold the build id. The others show where this boot put the kernel and its modules.
	ranges := seq.Map([]string{"/sys/kernel/notes", "/proc/version", "/proc/modules", path},
		func(name string) perf.Range { return perf.Range{Path: name, Length: 64 << 10} })
	parts, err := g.ReadRanges(ctx, ranges)
	if err != nil {
		return nil, err
	}
	key := cache.Key{Kind: cache.Snapshots, Label: "kernel symbols"}
	for _, part := range parts {
		key.Inputs = append(key.Inputs, fmt.Sprintf("%x", sha256.Sum256(part.Data)))
	}
	entry, err := c.Get(ctx, key, func(dir string) error {
		whole, err := g.ReadRanges(ctx, []perf.Range{{Path: path, Length: maxKallsyms}})
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, "kallsyms"), whole[0].Data, 0o600)
	})
	if err != nil {
		return nil, err
	}
	defer entry.Close()
	return os.ReadFile(entry.Path("kallsyms"))
}

// findPackages looks the files up in dpkg's lists, which is far quicker than asking dpkg.
func findPackages(ctx context.Context, g Guest, files []*file) error {
	if len(files) == 0 {
		return nil
	}
	// Before /usr was merged, packages listed their files under /bin and /lib.
	names := func(f *file) []string { return []string{f.path, strings.TrimPrefix(f.path, "/usr")} }
	grep := "cd /var/lib/dpkg/info 2>/dev/null || exit 0\ngrep -Fx"
	for _, f := range files {
		for _, name := range names(f) {
			grep += " -e " + process.Quote(name)
		}
	}
	out, err := output(ctx, g, grep+" /dev/null *.list || :", 1<<20)
	for line := range strings.Lines(string(out)) {
		list, path, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ".list:")
		for _, f := range files {
			if slices.Contains(names(f), path) {
				f.pkg, _, _ = strings.Cut(list, ":") // libc6:amd64
			}
		}
	}
	return err
}

// output runs a script of ours, and returns what it prints, which may be limit bytes at most.
func output(ctx context.Context, g Guest, text string, limit int) ([]byte, error) {
	var out bytes.Buffer
	err := g.Stream(ctx, text, scriptLimit, script.Bounded(&out, int64(limit)))
	return out.Bytes(), err
}
