package profile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/provision/perf"
	"github.com/slowsince/slowsince/internal/process"
)

// describeFreeBSD finds the file and the symbols for each name that fileName gave.
func describeFreeBSD(ctx context.Context, g Guest, names []string) (map[string]*file, error) {
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" || strings.Contains(name, "\n") })
	script := `show() {
		if [ -f "$1" ]; then set -- "$(realpath "$1")"; set -- "$1" $(ls -ln "$1"); echo "$6 $1"; else echo; fi
	}` + "\n"
	for _, name := range names {
		if name == evidence.KernelFile {
			script += "show \"$(sysctl -n kern.bootfile)\"\n"
		} else if strings.Contains(name, "/") {
			script += "show " + process.Quote(name) + "\n"
		} else {
			script += "show \"$(which " + process.Quote(name) + ")\"\n"
		}
	}
	out, err := output(ctx, g, script, 1<<20)
	if err != nil {
		return nil, err
	}
	files, reader := map[string]*file{}, ddReader{g, map[string]uint64{}}
	var found []*file
	var paths []string
	lines := strings.Split(string(out), "\n")
	for i, name := range names[:min(len(names), len(lines))] {
		files[name] = &file{path: "[" + programName(name) + "]"}
		if size, path, ok := strings.Cut(lines[i], " "); ok {
			reader.sizes[path], _ = strconv.ParseUint(size, 10, 64)
			files[name].path, found, paths = path, append(found, files[name]), append(paths, path)
		}
		if name == evidence.KernelFile {
			files[name].path = name
		}
	}
	tables, err := readTables(ctx, reader, paths)
	for i, read := range tables {
		if read.table != nil {
			found[i].Table = *read.table
		}
	}
	return files, err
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
