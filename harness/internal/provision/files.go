package provision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/hostfile"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision/remote"
	"github.com/slowsince/slowsince/internal/process"
)

// push puts a layer's files in place. owner names the layer in failures.
func (g *Guest) push(ctx context.Context, owner string, files []plan.File) error {
	g.progress("push the files of " + owner)
	// A few files go one by one, which needs no tar in the guest.
	if len(files) > 2 || slices.ContainsFunc(files, func(f plan.File) bool { return f.Folder }) {
		return g.pushArchive(ctx, owner, files)
	}
	for _, f := range files {
		if err := g.pushFile(ctx, owner, f); err != nil {
			return err
		}
	}
	return nil
}

// installScript puts its stdin in the place of $to. The last step is a rename
// within one directory, which a running program or a loaded library survives.
const installScript = `
[ -d "$dir" ] || mkdir -p "$dir"
[ ! -d "$to" ] || { echo "$to is a directory" >&2; exit 1; }
[ ! -f "$to" ] || ` + agentPath + ` unlock "$to"
cat >"$to.slowsince"
chown 0:0 "$to.slowsince"
chmod "$mode" "$to.slowsince"
exec mv -f "$to.slowsince" "$to"`

func (g *Guest) pushFile(ctx context.Context, owner string, f plan.File) error {
	script := fmt.Sprintf("to=%s dir=%s mode=%o%s", process.Quote(f.Guest), process.Quote(path.Dir(f.Guest)), f.Mode,
		installScript)
	return g.feed(ctx, fmt.Sprintf("files of %s: %s", owner, f.Guest), script, func(w io.Writer) error {
		return hostfile.Copy(g.metered(w, owner, []plan.File{f}), f)
	})
}

// feed runs a script that puts files in place, with what write writes as its stdin.
func (g *Guest) feed(ctx context.Context, stage, script string, write func(io.Writer) error) error {
	script = "set -e; umask 022; PATH=" + cmp.Or(g.image.Tools, searchPath) + "; " + script
	if err := g.putScript(ctx, "receive", script); err != nil {
		return err
	}
	return g.blameFiles(stage, g.machine.Feed(ctx, ScriptPath("receive"), write))
}

// blameFiles makes a failure of the user's out of an error that a fresh guest would meet again.
func (g *Guest) blameFiles(stage string, err error) error {
	if status, ok := errors.AsType[*remote.StatusError](err); ok {
		f := g.failure(stage, "they could not be put in place")
		if f.Stderr = status.Output; strings.Contains(f.Stderr, "No space left") {
			f.Message = `the guest's disk is full; give it more room, as in "machine: {disk: 8G}"`
		}
		return f
	}
	// The digest keys the snapshot, so other content would spoil the cache.
	if errors.As(err, new(*hostfile.ChangedError)) || errors.As(err, new(*fs.PathError)) && !isHosts(err) {
		return g.failure(stage, cmp.Or(errors.Unwrap(err), err).Error())
	}
	return g.at(stage, err)
}
