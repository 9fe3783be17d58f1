package explain

import (
	"cmp"
	"context"
	"crypto/md5"
	_ "embed" // for the script
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/plan"
)

//go:embed scripts/software.sh
var softwareScript string

const (
	softwareTime = 2 * time.Minute
	maxListing   = 1 << 20 // bytes; a line for each of 3000 packages is a tenth of it
	maxBinaries  = 400
	maxText      = 400 // bytes of a name or a version
)

// A listing is a guest's answer, which must be short.
type listing struct{ text strings.Builder }

func (l *listing) Write(p []byte) (int, error) {
	if l.text.Len()+len(p) > maxListing {
		return 0, errors.New("the guest's answer is too long")
	}
	return l.text.Write(p)
}

// identify asks a guest about its kernel and about the files that the command loaded.
func (s *side) identify(ctx context.Context, params plan.Params, loaded []string) error {
	var answer listing
	err := s.with(ctx, params, "inspect", func(g Guest) error {
		return g.Stream(ctx, withArguments(softwareScript, loaded...), softwareTime, &answer)
	})
	if err != nil {
		return s.excuse(evidence.OfSoftware, "the look-up", err)
	}
	s.software = parseSoftware(answer.text.String())
	s.software.Kernel += s.kernelChanges()
	for _, f := range pushed(&s.Run.Plan, s.cell.Unit) {
		sum, err := hostMD5(f.Host)
		if err != nil {
			return err
		}
		for i, b := range s.software.Loaded {
			if b.MD5 == sum {
				s.software.Loaded[i] = evidence.Binary{Path: b.Path, MD5: sum, Pushed: true}
			}
		}
	}
	return nil
}

// kernelChanges names what the matrix file did to the kernel, which its version does not show.
func (s *side) kernelChanges() string {
	text := s.release().Image.KernelChanges()
	for _, f := range pushed(&s.Run.Plan, s.cell.Unit) {
		if strings.HasPrefix(f.Guest, "/boot/") {
			text += fmt.Sprintf(", pushed %s %.8s", f.Guest, f.SHA256)
		}
	}
	return text
}

func parseSoftware(text string) evidence.Software {
	var software evidence.Software
	owners, versions := map[string]string{}, map[string]string{}
	for line := range strings.Lines(text) {
		kind, rest, _ := strings.Cut(strings.TrimSuffix(line[:min(len(line), maxText)], "\n"), " ")
		first, second, _ := strings.Cut(rest, " ")
		switch b := (evidence.Binary{Path: second, MD5: first}); kind {
		case "kernel":
			software.Kernel = rest
		case "file":
			if len(software.Loaded) < maxBinaries && !slices.Contains(software.Loaded, b) {
				software.Loaded = append(software.Loaded, b)
			}
		case "owner": // "libc6:amd64: /lib/x", or a line on a diversion, which has no colon there
			if name, _, found := strings.Cut(first, ":"); found {
				owners[second] = name
			}
		case "version":
			versions[first] = second
		}
	}
	for i, b := range software.Loaded {
		name := cmp.Or(owners[b.Path], owners[strings.TrimPrefix(b.Path, "/usr")])
		software.Loaded[i].Package, software.Loaded[i].Version = name, versions[name]
	}
	return software
}

func hostMD5(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := md5.New()
	_, err = io.Copy(sum, f)
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}
