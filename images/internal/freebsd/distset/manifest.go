package distset

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// Manifest is the file that lists whole sets: a line for each, with its name and SHA-256.
const Manifest = "MANIFEST"

func parseManifest(data []byte) (map[string]string, error) {
	sums := map[string]string{}
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		if f := strings.Fields(line); len(f) >= 2 && len(f[1]) == 2*sha256.Size {
			sums[f[0]] = strings.ToLower(f[1])
		}
	}
	if len(sums) == 0 {
		return nil, errors.New("is damaged: it lists no SHA-256 digest")
	}
	return sums, nil
}

// wholeSets returns the index of sets that are one file each.
func wholeSets(ctx context.Context, src Source) (index, error) {
	sums, err := readParsed(ctx, src, Manifest, parseManifest)
	return func(kind Kind) ([]Request, error) {
		name := kind.Name + ".txz"
		if sums[name] == "" {
			return nil, fmt.Errorf("%s in %s: %w", name, Manifest, fs.ErrNotExist)
		}
		return []Request{{Name: name, Limit: maxSetSize, Stage: kind.Name, Check: func(data []byte) error {
			switch sum := fmt.Sprintf("%x", sha256.Sum256(data)); {
			case sum == sums[name]:
				return nil
			case IsHTML(data):
				return errHTML
			default:
				return fmt.Errorf("is damaged or cut short: its SHA-256 is %s, but %s says %s",
					sum, Manifest, sums[name])
			}
		}}}, nil
	}, err
}
