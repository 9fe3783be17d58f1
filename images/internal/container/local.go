package container

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// The annotations of a layout's entries. Docker and containerd put only the tag in the first, and the whole name in
// the second. The third marks an attestation.
const (
	layoutTag     = "org.opencontainers.image.ref.name"
	layoutName    = "io.containerd.image.name"
	layoutSubject = "io.containerd.manifest.subject"
)

func fromLayout(path, tag string) (v1.Image, error) {
	index, err := layout.ImageIndexFromPath(path)
	var manifest *v1.IndexManifest
	if err == nil {
		manifest, err = index.IndexManifest()
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not the folder of an OCI layout: %w", path, err)
	}
	all := slices.DeleteFunc(manifest.Manifests, func(d v1.Descriptor) bool {
		return d.Annotations[layoutSubject] != "" || d.Platform != nil && d.Platform.OS == "unknown"
	})
	entries := slices.DeleteFunc(slices.Clone(all), func(d v1.Descriptor) bool {
		return tag != "" && tag != d.Digest.String() &&
			!sameName(tag, d.Annotations[layoutTag]) && !sameName(tag, d.Annotations[layoutName])
	})
	switch {
	case tag != "" && len(entries) == 0:
		return nil, noSuchTag(path, tag, namesOf(all))
	case areSeveralImages(entries):
		return nil, severalImages(path, namesOf(entries))
	}
	return forPlatform(index, entries, 0)
}

func nameOf(d v1.Descriptor) string {
	return cmp.Or(d.Annotations[layoutName], d.Annotations[layoutTag])
}

// areSeveralImages is false for one image with several names, and for one name with an image for each platform.
func areSeveralImages(entries []v1.Descriptor) bool {
	for i, a := range entries {
		for _, b := range entries[:i] {
			twoPlatforms := a.Platform != nil && b.Platform != nil && !a.Platform.Equals(*b.Platform)
			if a.Digest != b.Digest && (nameOf(a) != nameOf(b) || !twoPlatforms) {
				return true
			}
		}
	}
	return false
}

// namesOf returns what picks each entry: its name, or its digest if that has none of its own.
func namesOf(entries []v1.Descriptor) (names []string) {
	for _, d := range entries {
		namesakes := slices.DeleteFunc(slices.Clone(entries), func(e v1.Descriptor) bool {
			return nameOf(e) != nameOf(d)
		})
		text := nameOf(d)
		if text == "" || areSeveralImages(namesakes) {
			text = d.Digest.String()
		}
		if !slices.Contains(names, text) {
			names = append(names, text)
		}
	}
	return names
}

// sameName knows that app:1 is docker.io/library/app:1.
func sameName(a, b string) bool {
	x, errA := name.NewTag(a)
	y, errB := name.NewTag(b)
	return a == b || errA == nil && errB == nil && x.Name() == y.Name()
}

func severalImages(path string, names []string) error {
	return fmt.Errorf("%s holds several images; put a colon and one of these after its path: %.500q", path, names)
}

func noSuchTag(path, tag string, names []string) error {
	return fmt.Errorf("%s has no tag %q; it has %.500q", path, tag, names)
}

func fromArchive(path, tag string) (v1.Image, error) {
	opener := func() (io.ReadCloser, error) { return openArchive(path) }
	manifest, err := tarball.LoadManifest(opener)
	if err != nil {
		return nil, fmt.Errorf("%s is not a whole archive from \"docker save\": %w", path, err)
	}
	if tag == "" && len(manifest) == 1 {
		return tarball.Image(opener, nil)
	}
	var tags []string
	for _, entry := range manifest {
		for _, text := range entry.RepoTags {
			if has, err := name.NewTag(text); err == nil && sameName(tag, text) {
				return tarball.Image(opener, &has)
			}
			tags = append(tags, text)
		}
	}
	if tag == "" {
		return nil, severalImages(path, tags)
	}
	return nil, noSuchTag(path, tag, tags)
}

// openArchive also takes the output of "docker save | gzip".
func openArchive(path string) (io.ReadCloser, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	unzipped, err := gzip.NewReader(io.NewSectionReader(f, 0, math.MaxInt64))
	if err != nil {
		return f, nil //nolint:nilerr // it is not compressed
	}
	return struct {
		io.Reader
		io.Closer
	}{unzipped, f}, nil
}
