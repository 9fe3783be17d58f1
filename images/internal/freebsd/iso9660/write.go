package iso9660

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A Tree is the content of a disc, by path. A nil value is an empty folder;
// other folders are implied. Everything is root's, readable and executable.
type Tree map[string]*io.SectionReader

// Bytes returns data as the content of a file in a Tree.
func Bytes(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

const (
	catalogSector = firstDescriptor + 3 // after the primary, boot and last descriptors
	maxName       = 150                 // what fits in a record beside the other fields
	// Drivers read ahead, past the end of the last file.
	paddingSectors = 150
)

// A node is a file or folder and its place on the disc.
type node struct {
	name, isoName string
	content       *io.SectionReader // nil for a folder
	parent        *node
	children      []*node
	number        int // a folder's place in the path table, from 1
	sector, size  int64
}

// Write writes tree as a disc with Rock Ridge names. It boots the file at the
// path boot, by El Torito without floppy emulation.
func Write(w io.Writer, tree Tree, boot string) error {
	nodes, err := link(tree)
	if err != nil {
		return err
	}
	if tree[boot] == nil {
		return fmt.Errorf("the boot program %s is not on the disc", boot)
	}
	dirs, files := order(nodes["."])

	// Records keep their length when their numbers change, so one pass sizes them.
	tableSize := int64(len(pathTable(dirs, le)))
	next := catalogSector + 1 + 2*sectors(tableSize)
	for _, n := range slices.Concat(dirs, files) {
		if n.content == nil {
			n.size = int64(len(directory(n)))
		} else {
			n.size = n.content.Size()
		}
		n.sector = next
		next += sectors(n.size)
	}

	parts := []*io.SectionReader{
		Bytes(make([]byte, firstDescriptor*sectorSize)),
		Bytes(primaryDescriptor(dirs[0], tableSize, next+paddingSectors)),
		Bytes(bootDescriptor()),
		Bytes(descriptor(255)),
		Bytes(bootCatalog(nodes[boot])),
		Bytes(pathTable(dirs, le)),
		Bytes(pathTable(dirs, be)),
	}
	for _, d := range dirs {
		parts = append(parts, Bytes(directory(d)))
	}
	for _, f := range files {
		parts = append(parts, f.content)
	}
	return writeSectors(w, append(parts, Bytes(make([]byte, paddingSectors*sectorSize))))
}

// writeSectors starts each part on a sector of its own.
func writeSectors(w io.Writer, parts []*io.SectionReader) error {
	out := bufio.NewWriterSize(w, 1<<18)
	var zeros [sectorSize]byte
	for _, p := range parts {
		if _, err := io.CopyN(out, io.NewSectionReader(p, 0, p.Size()), p.Size()); err != nil {
			return err
		}
		if _, err := out.Write(zeros[:sectors(p.Size())*sectorSize-p.Size()]); err != nil {
			return err
		}
	}
	return out.Flush()
}

func sectors(size int64) int64 { return (size + sectorSize - 1) / sectorSize }

// link returns the nodes of tree by path, with "." for the root.
func link(tree Tree) (map[string]*node, error) {
	root := &node{isoName: selfName}
	root.parent = root
	nodes := map[string]*node{".": root}
	for _, name := range slices.Sorted(maps.Keys(tree)) {
		parent, at := root, "."
		for part := range strings.SplitSeq(name, "/") {
			if parent.content != nil || len(part) > maxName {
				return nil, fmt.Errorf("a disc cannot hold the path %q", name)
			}
			at = path.Join(at, part)
			if nodes[at] == nil {
				nodes[at] = &node{name: part, content: tree[at], parent: parent}
				parent.children = append(parent.children, nodes[at])
			}
			parent = nodes[at]
		}
	}
	return nodes, nil
}

// order lists the nodes level by level, as the path table wants its folders.
func order(root *node) (dirs, files []*node) {
	dirs = []*node{root}
	for i := 0; i < len(dirs); i++ {
		dirs[i].number = i + 1
		nameChildren(dirs[i])
		for _, child := range dirs[i].children {
			if child.content == nil {
				dirs = append(dirs, child)
			} else {
				files = append(files, child)
			}
		}
	}
	return dirs, files
}

var shortName = regexp.MustCompile(`^[A-Z0-9][A-Z0-9_]{0,7}(\.[A-Z0-9_]{1,3})?$`)

// nameChildren gives each child a plain name, and sorts them by it. Those that
// fit 8.3 keep theirs, since boot code knows no Rock Ridge. The rest get a number.
func nameChildren(dir *node) {
	taken := map[string]bool{}
	for i, child := range dir.children {
		name := strings.ToUpper(strings.ReplaceAll(child.name, "-", "_"))
		dotted := strings.Contains(name, ".")
		if !shortName.MatchString(name) || taken[name] || dotted && child.content == nil {
			name, dotted = fmt.Sprintf("_%07d", i), false
		}
		taken[name] = true
		switch {
		case dotted:
			name += ";1"
		case child.content != nil:
			name += ".;1"
		}
		child.isoName = name
	}
	slices.SortFunc(dir.children, func(a, b *node) int { return strings.Compare(a.isoName, b.isoName) })
}
