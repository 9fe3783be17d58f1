package provision

import (
	"archive/tar"
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slowsince/slowsince/harness/internal/hostfile"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/process"
)

// clearScript makes way for the files. It prints the number of each folder that
// is there already, and starts no program for a path that is not.
const clearScript = `set -e
file() {
	[ ! -d "$2" ] || { echo "$2 is a directory" >&2; exit 1; }
	[ ! -f "$2" ] || ` + agentPath + ` unlock "$2"
}
folder() {
	if [ -d "$2" ]; then echo "$1"; elif [ -e "$2" ]; then echo "$2 is not a directory" >&2; exit 1; fi
}
`

// pushArchive sends files and folders as one tar stream. A folder that exists
// keeps its own mode, and what it holds besides. tar removes a file before it
// writes the new one, which a running program survives.
func (g *Guest) pushArchive(ctx context.Context, owner string, files []plan.File) error {
	stage := "files of " + owner
	// Folders before what goes into them.
	files = slices.SortedFunc(slices.Values(files),
		func(a, b plan.File) int { return strings.Compare(a.Guest, b.Guest) })
	var clear strings.Builder
	clear.WriteString(clearScript)
	for i, f := range files {
		fmt.Fprintln(&clear, map[bool]string{false: "file", true: "folder"}[f.Folder], i, process.Quote(f.Guest))
	}
	if err := g.putScript(ctx, "clear", clear.String()); err != nil {
		return err
	}
	existing, err := g.machine.Run(ctx, g.shell()+" "+ScriptPath("clear"))
	if err != nil {
		return g.blameFiles(stage, err)
	}
	// Without -P, bsdtar refuses a path through a link, such as /home. Busybox follows it, and lacks the flag.
	unpack := "cd / && exec tar -xpPf -"
	if g.image.Tools != "" {
		unpack = "cd / && exec tar -xpf -"
	}
	return g.feed(ctx, stage, unpack,
		func(w io.Writer) error { return pack(g.metered(w, owner, files), files, strings.Fields(existing)) })
}

func pack(w io.Writer, files []plan.File, existing []string) error {
	buffered := bufio.NewWriterSize(w, 256<<10)
	archive := tar.NewWriter(buffered)
	for i, f := range files {
		if err := hostfile.Pack(archive, f, !slices.Contains(existing, strconv.Itoa(i))); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return buffered.Flush()
}

// metered shows how far a push has come, once it has taken a while.
func (g *Guest) metered(w io.Writer, owner string, files []plan.File) io.Writer {
	total := hostfile.Size(files)
	return &meter{Writer: w, shown: time.Now(), show: func(sent int64) {
		if total >= 1<<20 {
			g.progress(fmt.Sprintf("push the files of %s, %d of %d MB", owner, min(sent, total)>>20, total>>20))
		}
	}}
}

type meter struct {
	io.Writer
	sent  int64
	shown time.Time
	show  func(sent int64)
}

func (m *meter) Write(p []byte) (int, error) {
	if m.sent += int64(len(p)); time.Since(m.shown) > 3*time.Second {
		m.shown = time.Now()
		m.show(m.sent)
	}
	return m.Writer.Write(p)
}
