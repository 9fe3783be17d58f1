package plan

import (
	"fmt"
	"slices"
)

// Difference names the first way in which two plans differ, or returns "".
// Where host files lie is no difference; what they hold is.
func Difference(a, b *Plan) string {
	switch {
	case a.Clock != b.Clock:
		return fmt.Sprintf("the clock differs (%s, %s)", a.Clock, b.Clock)
	case a.Samples != b.Samples:
		return "the sample budget differs"
	case !slices.Equal(a.ReleaseNames(), b.ReleaseNames()):
		return "the list of releases differs"
	case len(a.Workloads) != len(b.Workloads):
		return "the list of workloads differs"
	case len(a.Variants) != len(b.Variants):
		return "the list of variants differs"
	case len(a.Known)+len(b.Known) > 0 && Digest(a.Known) != Digest(b.Known):
		return "the known steps differ"
	}
	for i, r := range a.Releases {
		if other := b.Releases[i]; Digest(r.Portable()) != Digest(other.Portable()) {
			if x, y := r.Origin, other.Origin; x.ID() != y.ID() && x.ID() != "" && y.ID() != "" {
				return fmt.Sprintf("release %q was %s, and is now %s", r.Name, x.Label(), y.Label())
			}
			return differs("release", r.Name, r.Files, other.Files)
		}
	}
	for i, w := range a.Workloads {
		if other := b.Workloads[i]; Digest(w.Portable()) != Digest(other.Portable()) {
			return differs("workload", w.Name, w.Files, other.Files)
		}
	}
	for i, v := range a.Variants {
		other := b.Variants[i]
		if v.Name != other.Name || !slices.Equal(v.Only, other.Only) ||
			Digest(v.Portable()) != Digest(other.Portable()) {
			return differs("variant", v.Name, v.Files, other.Files)
		}
	}
	return ""
}

func differs(kind, name string, a, b []File) string {
	for i := range min(len(a), len(b)) {
		if a[i].Guest == b[i].Guest && (a[i].SHA256 != b[i].SHA256 || a[i].Mode != b[i].Mode) {
			return fmt.Sprintf("the file that %s %q pushes to %s differs", kind, name, a[i].Guest)
		}
	}
	return fmt.Sprintf("%s %q differs", kind, name)
}
