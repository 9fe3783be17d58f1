package media

import (
	_ "embed"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slowsince/slowsince/images/internal/freebsd/distset"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/seq"
)

// Versions lists the releases that the catalogue knows, by rising number.
var Versions = strings.Fields(`5.0 5.1 5.2.1 5.3 5.4 5.5  6.0 6.1 6.2 6.3 6.4  7.0 7.1 7.2 7.3 7.4
	8.0 8.1 8.2 8.3 8.4  9.0 9.1 9.2 9.3  10.0 10.1 10.2 10.3 10.4  11.0 11.1 11.2 11.3 11.4
	12.0 12.1 12.2 12.3 12.4  13.0 13.1 13.2 13.3 13.4 13.5  14.0 14.1 14.2 14.3 14.4  15.0 15.1`)

// laterVersion matches the branches that may still get releases which Versions lacks.
var laterVersion = regexp.MustCompile(`^(1[4-9]|[2-9]\d)\.1?\d$`)

// A Release is one release of FreeBSD for one CPU, and the digests that others
// have published of its media. None of them was computed by this project.
type Release struct {
	Version   string
	Arch      string
	Credit    string // who published the digests
	Published []Digest
	// SecondHand is set if the digests do not come straight from the makers. They
	// may then be wrong themselves, so they never refuse media.
	SecondHand bool
}

// Archs returns the CPUs for which a version can be installed, the default first,
// or nil if there is no such release.
func Archs(version string) []string {
	switch major := (Release{Version: version}).Major(); {
	case !slices.Contains(Versions, version) && !laterVersion.MatchString(version):
		return nil
	case major < 7:
		return []string{"i386"}
	case major < 15:
		return []string{"amd64", "i386"}
	}
	return []string{"amd64"}
}

//go:embed sets.sha256
var manifests string

// Lookup returns a release with whatever digests the catalogue has of it.
func Lookup(version, arch string) Release {
	r := Release{Version: version}
	i := slices.IndexFunc(announced, func(r Release) bool { return r.Version == version })
	if i >= 0 && arch == "i386" {
		r = announced[i]
	}
	r.Arch = arch
	for line := range strings.Lines(manifests) {
		if f := strings.Fields(line); f[0] == version && f[1] == arch {
			r.Credit = "the FreeBSD Project's MANIFEST"
			r.Published = append(r.Published, Digest{Of: f[2], SHA256: f[3]})
		}
	}
	return r
}

// Name returns the release's name as its kernel and its folder have it.
func (r Release) Name() string { return r.Version + "-RELEASE" }

// Major returns the number of the release's branch.
func (r Release) Major() int {
	first, _, _ := strings.Cut(r.Version, ".")
	major, _ := strconv.Atoi(first) // 0 for what is no version
	return major
}

// Archive returns the public servers' folders that may hold the release's, the likeliest first.
func (r Release) Archive() []string {
	servers := []string{
		"https://archive.freebsd.org/old-releases/" + r.Arch,
		"https://ftpmirror.your.org/pub/FreeBSD-Archive/old-releases/" + r.Arch,
	}
	if r.Major() >= 13 { // a release moves to the archive when its support ends
		return slices.Insert(servers, 0, "https://download.freebsd.org/releases/"+r.Arch+"/"+r.Arch)
	}
	return servers
}

func (r Release) format() distset.Format {
	if r.Major() < 9 {
		return distset.Split
	}
	return distset.Whole
}

// isoName returns the name of the ISO that has the sets. From 15.0 on, disc1 has packages instead.
func (r Release) isoName() string {
	switch name := r.Name() + "-" + r.Arch; {
	case r.Major() >= 15:
		return "FreeBSD-" + name + "-dvd1.iso"
	case r.Major() >= 9:
		return "FreeBSD-" + name + "-disc1.iso"
	default:
		return name + "-disc1.iso"
	}
}

// publishedSet returns the SHA-256 of a set, or "" if none was published.
func (r Release) publishedSet(name string) string {
	return seq.Find(r.Published, func(d Digest) bool { return d.Of == name }).SHA256
}

func (r Release) isPublished(file cache.Digest) bool {
	return slices.ContainsFunc(r.Published, func(d Digest) bool {
		return d.SHA256 == file.SHA256 || d.MD5 == file.MD5
	})
}
