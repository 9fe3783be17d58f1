package swap

import (
	"slices"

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
	a, b := image.Variables(base.Env), image.Variables(donor.Env)
	// A name alone takes the image's variable away.
	setting := func(env map[string]string, name string) string {
		if value, set := env[name]; set {
			return name + "=" + value
		}
		return name
	}
	change := func(name string) string { return setting(b, name) }
	otherUser := a[image.UserVariable] != b[image.UserVariable]
	if otherUser {
		user := evidence.Part{Kind: evidence.UserPart, Versions: [2]string{a["USER"], b["USER"]}}
		parts = append(parts, &part{Part: user, env: seq.Map(ofUser, change)})
	}
	for _, name := range seq.Keys(a, b) {
		if setting(a, name) != setting(b, name) && (!otherUser || !slices.Contains(ofUser, name)) {
			versions := [2]string{secret.Variable(name, a[name]), secret.Variable(name, b[name])}
			parts = append(parts,
				&part{Part: evidence.Part{Kind: evidence.VariablePart, Name: name, Versions: versions},
					env: []string{change(name)}})
		}
	}
	return parts
}
