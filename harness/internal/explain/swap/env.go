package swap

import (
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/secret"
	"github.com/slowsince/slowsince/internal/seq"
)

// ofUser are the variables that follow from whom the commands run as, and so are swapped together.
var ofUser = []string{image.UserVariable, image.GroupsVariable, "HOME", "USER", "LOGNAME"}

// envParts returns the user and the variables in which two container images differ.
func envParts(base, donor *bootable.Image) (parts []*part) {
	if base.Provenance.Config == nil || donor.Provenance.Config == nil {
		return nil
	}
	a, b := pairsByName(base.Env), pairsByName(donor.Env)
	// A name alone takes the image's variable away.
	change := func(name string) string {
		if pair, set := b[name]; set {
			return pair
		}
		return name
	}
	otherUser := a[image.UserVariable] != b[image.UserVariable]
	if otherUser {
		p := &part{Part: evidence.Part{Kind: evidence.UserPart,
			Versions: [2]string{valueOf(a["USER"]), valueOf(b["USER"])}}}
		p.env = seq.Map(ofUser, change)
		parts = append(parts, p)
	}
	for _, name := range seq.Keys(a, b) {
		if a[name] != b[name] && (!otherUser || !slices.Contains(ofUser, name)) {
			versions := [2]string{secret.Variable(name, valueOf(a[name])), secret.Variable(name, valueOf(b[name]))}
			parts = append(parts,
				&part{Part: evidence.Part{Kind: evidence.VariablePart, Name: name, Versions: versions},
					env: []string{change(name)}})
		}
	}
	return parts
}

func pairsByName(env []string) map[string]string {
	pairs := map[string]string{}
	for _, pair := range env {
		name, _, _ := strings.Cut(pair, "=")
		pairs[name] = pair
	}
	return pairs
}

func valueOf(pair string) string {
	_, value, _ := strings.Cut(pair, "=")
	return value
}
