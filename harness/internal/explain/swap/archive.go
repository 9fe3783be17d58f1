package swap

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	_ "embed" // for the scripts
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/explain/script"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/fileio"
)

var (
	//go:embed scripts/pack.sh
	packScript string
	//go:embed scripts/unpack.sh
	unpackScript string
)

const (
	// maxArchive is the most that one mixture may take from the donor's image.
	maxArchive   = 256 << 20
	guestArchive = "/var/tmp/slowsince-swap.tar"
)

// layer returns what puts the image's parts of a set in place. The donor's files
// lie in the host's folder dir, as tar files that are never unpacked there.
func (x *Experiment) layer(ctx context.Context, dir string, set []*part, reboots bool) (l plan.Layer, err error) {
	var names []string
	moved := map[string]string{}
	for _, p := range set {
		// A mixture boots the donor's kernel directly. Only a reboot reads the guest's copy.
		if p.Kind == evidence.KernelPart && !reboots {
			continue
		}
		if p.Kind == evidence.PackagePart {
			names = append(names, p.Name)
		}
		for _, c := range p.copies {
			names, moved[c.from] = append(names, c.from), c.to
		}
	}
	if len(names) == 0 {
		return l, nil
	}
	slices.Sort(names) // equal sets then share their snapshots
	packed, err := os.Create(filepath.Join(dir, "donor.tar"))
	if err != nil {
		return l, err
	}
	defer packed.Close()
	err = x.Ask(ctx, bare(x.Donor.Recipe), script.With(packScript, names...), script.Bounded(packed, maxArchive))
	if err != nil {
		return l, err
	}
	out, err := os.Create(filepath.Join(dir, "mixture.tar"))
	if err != nil {
		return l, err
	}
	defer out.Close()
	sum := sha256.New()
	if err := repack(io.MultiWriter(out, sum), io.NewSectionReader(packed, 0, maxArchive), moved); err != nil {
		return l, err
	}
	l.Files = []plan.File{{Guest: guestArchive, Host: out.Name(), Mode: 0o600, SHA256: fmt.Sprintf("%x", sum.Sum(nil))}}
	l.Setup = script.With(unpackScript, guestArchive, x.Base.Image.Tools)
	return l, nil
}

// repack copies an archive, and gives some of its members other paths.
func repack(to io.Writer, from io.Reader, moved map[string]string) error {
	w, left := tar.NewWriter(to), int64(maxArchive)
	err := fileio.EachMember(from, func(h *tar.Header, content io.Reader) error {
		if left -= h.Size; left < 0 { // a sparse member is small only while it is packed
			return errors.New("it is too large")
		}
		if path, ok := moved[strings.TrimPrefix(h.Name, ".")]; ok {
			h.Name = "." + path
		}
		// Looking a name up would load libraries while they are being replaced.
		h.Uname, h.Gname, h.Format = "", "", tar.FormatGNU
		if err := w.WriteHeader(h); err != nil {
			return err
		}
		_, err := io.Copy(w, content)
		return err
	})
	if err == nil {
		return w.Close()
	} else if errors.As(err, new(*os.PathError)) {
		return err
	}
	return &record.Failure{Fault: record.CommandFault, Stage: "the archive of its files", Message: err.Error()}
}
