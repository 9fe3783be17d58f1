package image

import "strings"

// A Config is how a container image says that its commands are to be run.
type Config struct {
	User       string   `json:"user,omitempty"` // as the image or the release names it; "" for root
	Entrypoint []string `json:"entrypoint,omitempty"`
	// Scripts has the SHA-256 of each word of Entrypoint that is a script in the image.
	Scripts map[string]string `json:"scripts,omitempty"`
	Cmd     []string          `json:"cmd,omitempty"`
	WorkDir string            `json:"workdir,omitempty"`
	Env     map[string]string `json:"env,omitempty"` // with secrets hidden
}

// The variables through which scripts learn of a container image's Config.
const (
	UserVariable       = "SLOWSINCE_USER"       // UID:GID
	GroupsVariable     = "SLOWSINCE_GROUPS"     // the user's other GIDs, parted by commas
	EntrypointVariable = "SLOWSINCE_ENTRYPOINT" // a program that takes arguments as "docker run IMAGE" does
)

// Variables returns the values of NAME=VALUE pairs by name.
func Variables(env []string) map[string]string {
	all := map[string]string{}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		all[name] = value
	}
	return all
}
