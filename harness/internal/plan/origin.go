package plan

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/slowsince/slowsince/internal/secret"
)

// MaxReleases bounds the releases that a plan lists. Of a longer range of
// commits it lists the ends, and a bisection adds those that it visits.
const MaxReleases = 1000

// An Origin is what a generated release is built from. Exactly one of Hash, Edits and Version is set.
type Origin struct {
	Hash    string  `json:"hash,omitempty"`
	Edits   string  `json:"edits,omitempty"` // the digest of an edited work tree
	Version string  `json:"version,omitempty"`
	Subject string  `json:"subject,omitempty"`
	Author  string  `json:"author,omitempty"`
	Source  *Source `json:"source,omitempty"`
	// Tree is never stored, and nothing is built without it. So a build script runs only if it comes from a matrix
	// file, and never from a run folder.
	Tree Tree `json:"-"`
	// LeftOut counts the files that had uncommitted edits on top of this commit, and that no release has.
	LeftOut int `json:"left_out,omitempty"`
	// Unlisted counts the commits just before this one that the plan leaves out.
	Unlisted int `json:"unlisted,omitempty"`
	// Added marks a commit that the matrix file does not list, and a bisection visited.
	Added bool `json:"added,omitempty"`
	// Branch is set on the commits of a merged branch.
	Branch Branch `json:"branch,omitzero"`
}

// A Tree fills the empty folder in which a release is built.
type Tree interface {
	CheckOut(ctx context.Context, o Origin, dir string) error
}

// ID is the same for two releases exactly if they are built from the same thing.
func (o Origin) ID() string { return cmp.Or(o.Hash, o.Edits, o.Version) }

// Label says what a release is built from, such as "commit 0123456789ab".
func (o Origin) Label() string {
	switch {
	case o.Version != "":
		return "version " + o.Version
	case o.Edits != "":
		return fmt.Sprintf("work tree %.12s", o.Edits)
	}
	return fmt.Sprintf("commit %.12s", o.Hash)
}

// A Branch is a line of commits beside the plan's main line.
type Branch struct {
	Base string `json:"base"` // the release that it starts from
	Tip  string `json:"tip"`
}

// A Source is an entry of the matrix file that generates releases, and how it builds them.
type Source struct {
	Repo    string        `json:"repo,omitempty"`    // a path, or a URL without its login; "" for versions
	Command string        `json:"command,omitempty"` // lists the versions
	Range   string        `json:"range,omitempty"`   // "" for tags or refs
	Prefix  string        `json:"prefix,omitempty"`
	Build   string        `json:"build,omitempty"`
	Timeout time.Duration `json:"timeout_ns"`
	Outputs []Output      `json:"outputs,omitempty"`
	// Dir is the folder of the matrix file.
	Dir string `json:"-"`
	// WithLibraries also pushes the host's shared libraries that the built programs need.
	WithLibraries bool `json:"with_libraries,omitempty"`
	// Helpers are the files beside the matrix file that the build of a version starts: their digests, by name.
	Helpers map[string]string `json:"helpers,omitempty"`
}

// MarshalJSON masks the secrets in the scripts. Nothing is lost by that, since a stored script is never run.
func (s Source) MarshalJSON() ([]byte, error) {
	type fields Source // without this method
	s.Build, s.Command = secret.Mask(s.Build), secret.Mask(s.Command)
	return json.Marshal(fields(s))
}

// An Output is a file or folder of a checkout, to push after the build.
type Output struct {
	Guest string `json:"guest"`
	Path  string `json:"path"` // relative to the checkout
}

// portable leaves out where the repository lies, and how the commit was come by.
func (o Origin) portable() Origin {
	p := Origin{Hash: o.Hash, Edits: o.Edits, Version: o.Version}
	if o.Source != nil {
		p.Source = &Source{Build: o.Source.Build, Outputs: o.Source.Outputs, Helpers: o.Source.Helpers}
	}
	return p
}

// Generated reports whether a source builds the release.
func (r Release) Generated() bool { return r.Origin.ID() != "" }

// Entries yields the releases in runs: all that one source generates, or one that is not generated.
func (p *Plan) Entries() iter.Seq[[]Release] {
	return func(yield func([]Release) bool) {
		for rest := p.Releases; len(rest) > 0; {
			n, from := 1, rest[0].Origin.Source
			for from != nil && n < len(rest) && rest[n].Origin.Source == from {
				n++
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// Twins reports whether two releases are one commit, built and set up alike, where the user cannot have meant that:
// the plan has no other commit, or edits were left out. Among other commits, two tags of one are simply the same.
func (p *Plan) Twins(a, b string) bool {
	x, y := p.Release(a), p.Release(b)
	id := x.Origin.ID()
	if x.Name = y.Name; a == b || id == "" || id != y.Origin.ID() || Digest(x.Portable()) != Digest(y.Portable()) {
		return false
	}
	return y.Origin.LeftOut > 0 ||
		!slices.ContainsFunc(p.Releases, func(r Release) bool { return r.Generated() && r.Origin.ID() != id })
}

// Length counts the releases of the main line, with those that the plan leaves out.
func (p *Plan) Length() (n int) {
	for _, r := range p.Releases {
		if o := r.Origin; o.Branch == (Branch{}) {
			n += 1 + o.Unlisted
		}
	}
	return n
}

// Between returns the names of the releases after from and before to, on the
// line of to. Commits that the plan leaves out are one entry, such as "99 commits".
func (p *Plan) Between(from, to string) []string {
	names, end := []string{}, p.ReleaseIndex(to)
	for i := p.ReleaseIndex(from) + 1; i <= end; i++ {
		o := p.Releases[i].Origin
		if o.Branch != p.Releases[end].Origin.Branch {
			continue
		}
		if o.Unlisted == 1 {
			names = append(names, "1 commit")
		} else if o.Unlisted > 1 {
			names = append(names, fmt.Sprintf("%d commits", o.Unlisted))
		}
		if i < end {
			names = append(names, p.Releases[i].Name)
		}
	}
	return names
}

// Lines splits releases, which are in the plan's order, into the lines along
// which neighbours are compared: the main line, and then each merged branch.
func (p *Plan) Lines(releases []string) [][]string {
	branchOf := map[string]Branch{}
	for _, r := range p.Releases {
		branchOf[r.Name] = r.Origin.Branch
	}
	lines, index := [][]string{nil}, map[Branch]int{{}: 0}
	for _, name := range releases {
		branch := branchOf[name]
		if _, begun := index[branch]; !begun {
			index[branch], lines = len(lines), append(lines, nil)
			if branch.Base != name && slices.Contains(releases, branch.Base) {
				lines[index[branch]] = []string{branch.Base}
			}
		}
		lines[index[branch]] = append(lines[index[branch]], name)
	}
	return lines
}

// Adopt gives p, which comes from a matrix file, the commits that a bisection
// added to the stored plan. They get the file's image, files and build, so that
// Difference still shows what has changed.
func (p *Plan) Adopt(stored *Plan) {
	listed := slices.DeleteFunc(slices.Clone(stored.Releases), func(r Release) bool { return r.Origin.Added })
	if !slices.Equal((&Plan{Releases: listed}).ReleaseNames(), p.ReleaseNames()) {
		return
	}
	var all []Release
	next := 0 // an added commit lies before a listed one of its own range
	for _, old := range stored.Releases {
		if next == len(p.Releases) || old.Origin.Added && !p.Releases[next].Generated() {
			return
		}
		r := p.Releases[next]
		if old.Origin.Added || old.Origin.ID() == r.Origin.ID() {
			old.Origin.Source, old.Origin.Tree = r.Origin.Source, r.Origin.Tree
			r.Name, r.Origin = old.Name, old.Origin
		}
		if all = append(all, r); !old.Origin.Added {
			next++
		}
	}
	p.Releases = all
}
