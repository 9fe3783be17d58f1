package debian

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/fileio"
	"github.com/slowsince/slowsince/internal/image"
)

// kernelPart matches the name of a package that holds some of a kernel, and gives the kernel's release.
var kernelPart = regexp.MustCompile(`^linux-(image|binary|modules)(?:-unsigned)?-(\d.*?)(?:-unsigned)?$`)

// ownKernel returns the files of the user's kernel, with the one that the release names last.
func ownKernel(ctx context.Context, req bootable.Request) ([]image.Input, error) {
	own := req.Spec.Kernel
	if own == nil || own.Path == "" {
		return nil, nil
	}
	paths, err := otherParts(ctx, own.Path)
	if err != nil {
		return nil, err
	}
	var files []image.Input
	for _, path := range paths {
		digest, err := req.Cache.Digest(ctx, func() {}, path)
		if err != nil {
			return nil, err
		}
		files = append(files, image.Input{Path: path, SHA256: digest.SHA256})
	}
	return append(files, image.Input{Path: own.Path, SHA256: own.SHA256}), nil
}

// otherParts returns the packages beside a kernel's package that belong to the same build. Newer kernels
// of Debian's come as linux-binary and linux-modules, and their linux-image only depends on those two.
func otherParts(ctx context.Context, named string) (paths []string, err error) {
	if !isDeb(named) {
		return nil, nil
	}
	files, err := controlFiles(ctx, named)
	if err != nil {
		return nil, err
	}
	control := files["control"]
	part := kernelPart.FindStringSubmatch(field(control, "Package"))
	if part == nil {
		return nil, nil
	}
	release, found := part[2], map[string]bool{part[1]: true}
	entries, err := os.ReadDir(filepath.Dir(named))
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		path := filepath.Join(filepath.Dir(named), entry.Name())
		if !strings.HasPrefix(entry.Name(), "linux-") || !isDeb(path) {
			continue
		}
		if files, err = controlFiles(ctx, path); err != nil {
			return nil, err
		}
		same := func(name string) bool { return field(files["control"], name) == field(control, name) }
		other := kernelPart.FindStringSubmatch(field(files["control"], "Package"))
		if other != nil && other[2] == release && !found[other[1]] && same("Version") && same("Architecture") {
			paths, found[other[1]] = append(paths, path), true
		}
	}
	var missing []string
	for _, kind := range []string{"binary", "modules"} {
		if !found[kind] && (found["binary"] || strings.Contains(field(control, "Depends"), "linux-binary-")) {
			missing = append(missing, "linux-"+kind+"-"+release)
		}
	}
	if missing != nil {
		return nil, fmt.Errorf("%s is only a part of its kernel; download %s, version %s, into the same folder",
			named, strings.Join(missing, " and "), field(control, "Version"))
	}
	return paths, nil
}

// copyOwnKernel makes sure that the image gets the very bytes that its key stands
// for, even if the user rebuilds the kernel meanwhile.
func (b *builder) copyOwnKernel(files []image.Input) error {
	for _, file := range files {
		from, err := os.Open(file.Path)
		if err != nil {
			return err
		}
		path, sum := filepath.Join(b.work, "own", filepath.Base(file.Path)), sha256.New()
		err = cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), fileio.Create(path, io.TeeReader(from, sum)), from.Close())
		if err = cmp.Or(err, file.Check(fmt.Sprintf("%x", sum.Sum(nil)))); err != nil {
			return err
		}
		b.own = append(b.own, path)
		b.provenance.Media = append(b.provenance.Media, image.Medium{Name: "kernel", SHA256: file.SHA256})
	}
	return nil
}
