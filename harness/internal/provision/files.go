package provision

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision/remote"
	"github.com/slowsince/slowsince/harness/internal/record"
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

// installScript puts $from in the place of $to. The last step is a rename
// within one directory, which a running program or a loaded library survives.
const installScript = `
mkdir -p "$dir"
[ ! -d "$to" ] || { echo "$to is a directory" >&2; exit 1; }
[ ! -f "$to" ] || "$SLOWSINCE_AGENT" unlock "$to"
mv -f "$from" "$to.slowsince"
chown 0:0 "$to.slowsince"
chmod "$mode" "$to.slowsince"
mv -f "$to.slowsince" "$to"`

func (g *Guest) pushFile(ctx context.Context, owner string, f plan.File) error {
	stage := fmt.Sprintf("files of %s: %s", owner, f.Guest)
	host, err := os.Open(f.Host)
	if err != nil {
		return g.failure(record.CommandFault, stage, err.Error())
	}
	defer host.Close()
	const upload = guestDir + "/upload"
	sum := sha256.New()
	if err := g.try(ctx, stage, func(ctx context.Context) error {
		return g.conn.Put(ctx, upload, io.TeeReader(host, g.metered(sum, owner, []plan.File{f})))
	}); err != nil {
		return err
	}
	// The digest keys the snapshot, so other content would spoil the cache.
	if fmt.Sprintf("%x", sum.Sum(nil)) != f.SHA256 {
		return g.failure(record.CommandFault, stage, f.Host+" has changed since the plan was made")
	}
	script := fmt.Sprintf("from=%s to=%s dir=%s mode=%o%s", upload, remote.Quote(f.Guest), remote.Quote(path.Dir(f.Guest)), f.Mode, installScript)
	if err := g.putScript(ctx, "install", script); err != nil {
		return err
	}
	return g.mustRun(ctx, g.untimed(stage, "install", g.withTools(g.releaseEnv())))
}
