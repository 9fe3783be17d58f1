package matrix

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/guest"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/seq"
)

var workloadKeys = []string{
	"name", "use", "only", "packages", "files", "params", "size",
	"setup", "prepare", "run", "control", "verify", "ok_exit", "timeout", "threshold", "memory_threshold",
	"output_may_differ", "metrics",
}

// workload reads an entry on top of w, which holds the file's defaults.
func (r *reader) workload(v value, w plan.Workload, names nameSet) plan.Workload {
	f := v.fields(workloadKeys)
	if use := f.get("use"); use.present() {
		r.builtIn(use, &w)
		overrideParams(f.get("params"), &w)
	} else {
		f.require("name", "name: listing")
		f.require("run", "run: ls -l /usr/bin")
		w.Params = params(f.get("params"))
	}
	r.fill(f, &w)
	names.claim(w.Name, "workload", f)
	for _, release := range r.plan.Releases {
		if len(w.Packages) > 0 && (len(w.Only) == 0 || slices.Contains(w.Only, release.Name)) {
			checkPackages(f.get("packages"), release,
				`limit the workload with "only", or push the program with "files"`)
		}
	}
	r.countCells(v, &w)
	return w
}

// builtIn reads a built-in workload into w.
func (r *reader) builtIn(use value, w *plan.Workload) {
	names, _ := fs.Glob(guest.Workloads(), "*.yaml") // fails only on a bad pattern
	for i, file := range names {
		names[i] = strings.TrimSuffix(file, ".yaml")
	}
	file := use.oneOf(names...) + ".yaml"
	data, err := fs.ReadFile(guest.Workloads(), file)
	use.check(err)
	inner := &reader{file: file, host: r.host}
	if root := inner.document(data); inner.err == nil {
		f := root.fields(workloadKeys)
		w.Params = params(f.get("params"))
		inner.fill(f, w)
	}
	if inner.err != nil {
		use.failf("%v", inner.err)
	}
}

// fill sets what the entry gives, but for its parameters, and leaves the rest of w.
func (r *reader) fill(f fields, w *plan.Workload) {
	if v := f.get("name"); v.present() {
		w.Name = v.name()
	}
	for _, script := range []struct {
		key  string
		text *string
	}{{"setup", &w.Setup}, {"prepare", &w.Prepare}, {"run", &w.Run}, {"control", &w.Control}, {"verify", &w.Verify}} {
		if v := f.get(script.key); v.present() {
			*script.text = v.script()
		}
	}
	if w.Run == "" {
		f.get("run").failf("the command is empty; give the shell command to time")
	}
	if v := f.get("ok_exit"); v.present() {
		w.OKExit = seq.Map(v.oneOrMore(), func(item value) int { return item.count(0, 255, 0) })
	}
	if v := f.get("size"); v.present() {
		w.Size = sizeParam(v, w)
	}
	if v := f.get("output_may_differ"); v.present() {
		w.OutputMayDiffer = v.boolean()
	}
	w.Metrics = append(w.Metrics, patterns(f.get("metrics"))...)
	w.Only = r.only(f.get("only"))
	w.Files = append(w.Files, f.get("files").files()...)
	w.Packages = addPackages(w.Packages, f.get("packages"))
	w.Timeout = f.get("timeout").duration(w.Timeout)
	w.Threshold = f.get("threshold").percentage(w.Threshold)
	w.MemoryThreshold = f.get("memory_threshold").percentage(w.MemoryThreshold)
}

// packageName is from Debian Policy 5.6.1, less a final "-", which tells apt to remove.
var packageName = regexp.MustCompile(`^[a-z0-9][a-z0-9+.-]*[a-z0-9+]$`)

func addPackages(names []string, v value) []string {
	if !v.given() || v.node.Value == "" && len(v.node.Content) == 0 {
		return names
	}
	for _, item := range v.oneOrMore() {
		name := item.text()
		if !packageName.MatchString(name) {
			item.failf("%s is not a Debian package name; list names in lower case and without versions, as in [grep, "+
				"python3]", quote(name))
		}
		names = append(names, name)
	}
	return seq.Distinct(names) // the order must not make a second image
}

// countCells multiplies, so that a huge sweep is refused without being expanded.
func (r *reader) countCells(at value, w *plan.Workload) {
	cells := float64(len(r.plan.Releases) * (1 + len(r.plan.Variants)) * len(w.Cases()))
	for _, param := range w.Params {
		cells *= float64(len(param.Values))
	}
	if r.cells += cells; r.cells > maxCells {
		at.failf("with this workload the matrix has %.6g cells, and the limit is %d; shorten a sweep or split the file",
			r.cells, maxCells)
	}
}
