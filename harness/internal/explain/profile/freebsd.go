package profile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision/perf"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/process"
)

// fixedLayout turns ASLR off, now and after a reboot. A release from before ASLR has no such settings.
const fixedLayout = `for name in enable pie_enable; do
	if sysctl kern.elf64.aslr.$name=0; then echo kern.elf64.aslr.$name=0 >>/etc/sysctl.conf; fi
done`

// Recipe returns what a guest is made from to be profiled. On FreeBSD/amd64 that starts with a layer
// that fixes the layout of processes, since the profiler finds their arguments by address.
func Recipe(r plan.Recipe) plan.Recipe {
	if r.Image.OS() == image.OSFreeBSD && r.Image.Arch == "amd64" {
		first := plan.NamedLayer{Name: "profiler", Layer: plan.Layer{Setup: fixedLayout}}
		r.Layers = slices.Concat([]plan.NamedLayer{first}, r.Layers)
	}
	return r
}

// findArguments returns where the guest's processes keep their arguments.
func findArguments(ctx context.Context, g Guest) (uint64, error) {
	out, err := output(ctx, g, "sysctl -n kern.ps_strings", 1<<10)
	if err != nil {
		return 0, err
	}
	address, err := strconv.ParseUint(strings.TrimSpace(string(out)), 10, 64)
	if err != nil {
		return 0, &Unavailable{Err: fmt.Errorf("its kern.ps_strings is %.40q", out)}
	}
	return address, nil
}

// describeFreeBSD finds the file and the symbols for each name that fileName gave.
func describeFreeBSD(ctx context.Context, g Guest, names []string) (map[string]*file, error) {
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" || strings.Contains(name, "\n") })
	var words []string
	for _, name := range names {
		if name == evidence.KernelFile {
			words = append(words, `"$(sysctl -n kern.bootfile)"`)
		} else if strings.Contains(name, "/") {
			words = append(words, process.Quote(name))
		} else {
			words = append(words, `"$(which `+process.Quote(name)+`)"`)
		}
	}
	found, err := readFreeBSD(ctx, g, words)
	if err != nil {
		return nil, err
	}
	for i, f := range found { // the release's debug sets unpack there
		words[i] = process.Quote("/usr/lib/debug" + f.path + ".debug")
	}
	debug, err := readFreeBSD(ctx, g, words)
	if err != nil {
		return nil, err
	}
	files := map[string]*file{}
	for i, name := range names {
		f := &file{path: cmp.Or(found[i].path, "["+programName(name)+"]")}
		if found[i].table != nil {
			f.Table = *found[i].table
		}
		if d := debug[i].table; d != nil && !f.Full && f.SameBuild(d) {
			f.Extend(d)
		}
		if files[name] = f; name == evidence.KernelFile {
			f.path = name
		}
	}
	return files, nil
}

// showFiles prints a line for each argument, with its size and real path if it is a file.
const showFiles = `
for file; do
	if [ -f "$file" ]; then file=$(realpath "$file"); set -- $(ls -ln "$file"); echo "$5 $file"; else echo; fi
done`

// readFreeBSD reads the symbols of the files that words of the shell name. One that is missing has no path.
func readFreeBSD(ctx context.Context, g Guest, words []string) ([]*remoteFile, error) {
	out, err := output(ctx, g, "set -- "+strings.Join(words, " ")+showFiles, 1<<20)
	if err != nil {
		return nil, err
	}
	paths, reader := make([]string, len(words)), ddReader{g, map[string]uint64{}}
	lines := strings.Split(string(out), "\n")
	for i, line := range lines[:min(len(lines), len(paths))] {
		size, path, _ := strings.Cut(line, " ")
		paths[i] = path
		reader.sizes[path], _ = strconv.ParseUint(size, 10, 64)
	}
	return readTables(ctx, reader, paths)
}

// A ddReader reads whole blocks of files with dd, since FreeBSD's agent cannot.
type ddReader struct {
	guest Guest
	sizes map[string]uint64
}

func (r ddReader) ReadRanges(ctx context.Context, blocks []perf.Range) ([]perf.Part, error) {
	var script strings.Builder
	for i := 0; i < len(blocks); {
		first, count := blocks[i], uint64(0)
		for ; i < len(blocks) && blocks[i].Path == first.Path && blocks[i].Offset == first.Offset+count*blockSize; i++ {
			count++
		}
		fmt.Fprintf(&script, "dd if=%s bs=%d skip=%d count=%d 2>/dev/null\n",
			process.Quote(first.Path), blockSize, first.Offset/blockSize, count)
	}
	out, err := output(ctx, r.guest, script.String(), len(blocks)*blockSize)
	if err != nil {
		return nil, err
	}
	parts, rest := make([]perf.Part, len(blocks)), bytes.NewBuffer(out)
	for i, b := range blocks {
		size := r.sizes[b.Path]
		length := int(min(blockSize, size-min(b.Offset, size)))
		if parts[i] = (perf.Part{Data: rest.Next(length), Size: size}); len(parts[i].Data) < length {
			return nil, &Unavailable{Err: errors.New("a file changed while its symbols were read")}
		}
	}
	return parts, nil
}
