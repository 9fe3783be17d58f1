package matrix

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hbollon/go-edlib"

	"github.com/slowsince/slowsince/internal/secret"
)

// synonyms are words from other tools, too far in spelling from ours to be found by distance.
var synonyms = map[string]string{
	"command": "run", "cmd": "run", "script": "run", "ram": "memory", "cores": "cpus", "mirror": "media",
	"x86_64": "amd64", "real": "wall",
}

// suggest names the choice that word was meant to be, or else the choices.
func suggest(word string, choices []string) string {
	const listed = 20
	if near := nearest(word, choices); near != "" {
		return fmt.Sprintf("did you mean %q?", near)
	}
	if len(choices) == 0 {
		return "there are none"
	}
	if len(choices) > listed {
		choices = append(slices.Clone(choices[:listed]), "...")
	}
	return "expected one of: " + strings.Join(choices, ", ")
}

// suggestKey is suggest, but knows the keys that belong elsewhere.
func suggestKey(word string, keys []string) string {
	if name, _, found := strings.Cut(word, ":"); found && slices.Contains(keys, name) {
		return "put a space after the colon"
	}
	var homes []string
	for _, home := range []struct {
		name string
		keys []string
	}{
		{"at the top level", topKeys}, {`under "machine"`, machineKeys}, {`under "samples"`, samplesKeys},
		{`under "git"`, gitKeys},
		{"in a release", releaseKeys}, {"in a workload", workloadKeys}, {"in a variant", variantKeys},
	} {
		if slices.Contains(home.keys, word) {
			homes = append(homes, home.name)
		}
	}
	if len(homes) > 0 {
		return "it belongs " + strings.Join(homes, " or ")
	}
	return suggest(word, keys)
}

// nearest returns the choice within a few slips of word, or "".
func nearest(word string, choices []string) string {
	word = strings.ToLower(word)
	if slices.Contains(choices, synonyms[word]) {
		return synonyms[word]
	}
	best, least := "", min(1+len(word)/4, 3)+1
	for _, choice := range choices {
		lower := strings.ToLower(choice)
		if strings.HasSuffix(lower, "/"+word) || strings.HasSuffix(word, "/"+lower) {
			return choice // bookworm for debian/bookworm, or the reverse
		}
		if max(len(word), len(choice)) > 2*maxNameLength {
			continue
		}
		if d := edlib.OSADamerauLevenshteinDistance(word, lower); d < least {
			best, least = choice, d
		}
	}
	return best
}

// clip shortens what the user wrote to a length that suits a message.
func clip(s string) string {
	const most = 120
	if len(s) > most {
		return strings.ToValidUTF8(s[:most], "") + "..."
	}
	return s
}

func quote(s string) string { return strconv.Quote(clip(secret.Mask(s))) }
