package matrix

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/matrix/needs"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/source"
	"github.com/slowsince/slowsince/internal/fileio"
	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/seq"
)

const (
	// checkoutPath is where each side's checkout lies in its guest.
	checkoutPath = "/srv/checkout"
	// builtAt is a file of the checkout that names the folder of the build. The guest links that path to the
	// checkout, since CMake and libtool write it into what they make.
	builtAt = ".slowsince-built-at"
)

// comparedGit is the "git" of a release that a Comparison fills in.
type comparedGit struct {
	Refs  []string `json:"refs"`
	Build string   `json:"build,omitempty"`
}

// An editComparison is a Comparison of the work tree with a ref.
type editComparison struct {
	Comparison
	repo   source.Repo
	base   string // the hash of the ref
	folder string // the current one, within the work tree
}

// planAgainst makes the ref and the work tree the releases, and each command a workload.
func (c Comparison) planAgainst(ctx context.Context, file comparedFile, w comparedWorkload,
	all []benchmark) (*plan.Plan, error) {
	e, err := c.openRepo(ctx)
	if err != nil {
		return nil, fmt.Errorf("--against: %w", err)
	}
	named := needs.Scan(scriptsOf(all)...)
	if named.Paths, err = e.inputs(ctx, named.Paths); err != nil {
		return nil, err
	}
	if len(c.Images) == 0 && c.Build != "" && hostIsNewer() {
		c.Images = []string{newerImage}
		c.sayf("Running on %s, since this host builds for a newer libc than %s has.", newerImage, DefaultImage)
	}
	s, err := c.supply(ctx, named)
	if err != nil {
		return nil, err
	}
	enter := "cd " + process.Quote(path.Join(checkoutPath, e.folder)) + " || exit\n"
	release, links, err := e.release(s)
	if err != nil {
		return nil, err
	}
	w.Packages, w.Files = s.packages, s.asked
	file.acrossImages([]comparedRelease{release}, w, all)
	for i := range file.Workloads {
		// The links are no setup of their own, since any setup makes a run try several guests of each side.
		w := &file.Workloads[i]
		if w.Run, w.Prepare = enter+w.Run, links+enter+w.Prepare; w.Setup != "" {
			w.Setup = links + enter + w.Setup
		}
	}
	p, err := file.plan(ctx)
	if err != nil {
		return nil, flagError(err)
	}
	if p.Twins(p.Releases[0].Name, p.Releases[1].Name) {
		return nil, fmt.Errorf("there is nothing to compare, because the work tree has no edits and is at %s; "+
			"for the last commit, use --against HEAD~1", c.Against)
	}
	p.Releases[0].Origin.Source.WithLibraries = true // which the two releases share
	return p, nil
}

// hostIsNewer takes a program of the host's own for a sample of what its compiler links with.
func hostIsNewer() bool {
	libraries := needs.Libraries{Files: map[string]string{}}
	return libraries.Add("/bin/ls", "/bin/ls") == nil && libraries.TooNew
}

func (c Comparison) openRepo(ctx context.Context) (e editComparison, err error) {
	if len(c.Images) > 1 {
		return e, errors.New("both sides run on one image, so give --on only once")
	}
	here, err := filepath.Abs(".")
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	if err != nil {
		return e, err
	}
	e.Comparison = c
	if e.repo, err = source.Open(ctx, here); err != nil {
		return e, err
	}
	if e.folder, err = filepath.Rel(e.repo.Top, here); err != nil {
		return e, errors.New("the current folder is in no work tree")
	}
	e.base, err = e.repo.Resolve(ctx, c.Against)
	return e, err
}

// inputs returns those of the named paths that the ref lacks, and that both sides are to get as they are here.
// What looks built is never among them: it would be timed against itself.
func (e editComparison) inputs(ctx context.Context, named []string) (inputs []string, err error) {
	for _, name := range named {
		if filepath.IsAbs(name) {
			return nil, fmt.Errorf("with --against, each side has a folder of its own, so write %s as a relative path",
				name)
		}
		inRepo := path.Join(e.folder, name)
		switch asked := slices.ContainsFunc(e.Files,
			func(f string) bool { return needs.Within(name, path.Clean(f)) }); {
		case e.repo.Has(ctx, e.base, inRepo):
		case asked || !looksBuilt(name, e.repo.Ignores(ctx, inRepo)):
			inputs = append(inputs, name)
		case e.Build == "":
			return nil,
				fmt.Errorf("%s is not in %s, and looks like the product of a build; say how each side makes it "+
					"with --build SCRIPT, or give both sides this very copy with --file %[1]s", name, e.Against)
		}
	}
	return inputs, nil
}

// looksBuilt reports whether a path is or holds compiled code, or any kind of program if git ignores it.
func looksBuilt(root string, ignored bool) (built bool) {
	compiled := []string{".jar", ".class", ".so", ".wasm", ".pyc", ".dll", ".beam"}
	scripts := []string{".js", ".mjs", ".cjs", ".py", ".pyz", ".phar", ".sh"}
	root, _ = filepath.EvalSymlinks(root)
	_ = filepath.Walk(root, func(name string, info fs.FileInfo, err error) error { // a push reports what cannot be read
		if err == nil && info.Mode().IsRegular() {
			kind, executable := filepath.Ext(name), info.Mode()&0o100 != 0
			built = slices.Contains(compiled, kind) || executable && fileio.StartsWith(name, "\x7fELF") ||
				ignored && (executable || slices.Contains(scripts, kind))
		}
		if built {
			return fs.SkipAll
		}
		return nil
	})
	return built
}

// release returns the entry for both sides. The inputs lie beside the checkout, and the script links fills its gaps
// with them.
func (e editComparison) release(s *supply) (r comparedRelease, links string, err error) {
	r = s.releases[0]
	r.Git = &comparedGit{Refs: []string{e.Against, source.WorkTreeRef}}
	inputs := home
	if r.Setup != "" { // a container image's, which would link them into its working directory
		inputs, r.Setup = shelf, ""
	}
	for guest, host := range r.Files {
		if r.Files[guest], err = filepath.Abs(host); err != nil {
			return r, "", err
		}
	}
	r.Files[checkoutPath] = "."
	links = `(PATH=$PATH:/.slowsince/bin; link() { [ -e "$2" ] || { mkdir -p "${2%/*}"; ln -s "$1" "$2"; }; }` + "\n"
	if e.Build != "" {
		r.Git.Build = fmt.Sprintf("pwd > %s\ncd %s\n%s", builtAt, process.Quote("./"+e.folder), e.Build)
		links += fmt.Sprintf("link %s \"$(cat %[1]s/%s)\" 2>/dev/null || :\n", checkoutPath, builtAt)
	}
	for _, name := range seq.Distinct(s.named) {
		if !path.IsAbs(name) {
			links += "link " + process.Quote(path.Join(inputs, name), path.Join(checkoutPath, e.folder, name)) + "\n"
		}
	}
	return r, links + ")\n", nil
}
