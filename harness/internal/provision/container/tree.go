package container

import (
	"archive/tar"
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/provision/container/ext4"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/process"
)

const (
	// treeVersion goes up when this file changes what a tree holds.
	treeVersion = "1"
	// treeFolder holds an image's files. changesFile is an archive of what a container's writable
	// layer starts with, both beside a tree and in a snapshot.
	treeFolder, changesFile = "tree", "changes.tar"

	// The attributes are the overlay's notes, such as that a folder hides the one below it.
	tarOptions = "--numeric-owner --xattrs --xattrs-include='user.*' --warning=none"
	unpack     = "exec tar -x -p --same-owner " + tarOptions + " -f -"
)

// tree returns the folder of the cache entry with an image's files, which stays open as long as the Host.
func (h *Host) tree(ctx context.Context, name string, img *bootable.Image) (string, error) {
	h.mu.Lock()
	entry := h.trees[img.ID]
	h.mu.Unlock()
	if entry != nil {
		return entry.Dir, nil
	}
	key := cache.Key{Kind: cache.Snapshots, Label: name + " unpacked",
		Inputs: []string{treeVersion, img.ID, fmt.Sprint(h.ids)}}
	entry, err := h.cache.Get(ctx, key, func(dir string) error { return h.makeTree(ctx, img, dir) })
	if err != nil {
		return "", err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.trees[img.ID] != nil {
		return entry.Dir, entry.Close()
	}
	h.trees[img.ID] = entry
	return entry.Dir, nil
}

func (h *Host) makeTree(ctx context.Context, img *bootable.Image, dir string) error {
	rawName, tree := filepath.Join(dir, "disk.raw"), filepath.Join(dir, treeFolder)
	_, err := process.Output(ctx, "qemu-img", "convert", "-f", img.Disk.Format, "-O", "raw", img.Disk.Path, rawName)
	if err = errors.Join(err, h.ids.mkdir(tree)); err != nil {
		return err
	}
	raw, err := os.Open(rawName)
	if err != nil {
		return err
	}
	defer raw.Close()
	disk, err := ext4.Open(raw)
	if err = errors.Join(err, os.Remove(rawName)); err != nil {
		return err
	}
	changes, err := os.Create(filepath.Join(dir, changesFile))
	if err != nil {
		return err
	}
	archive, w := io.Pipe()
	written := make(chan error, 1)
	go func() {
		written <- h.ids.split(disk, img.Tree.Folders, w, changes)
		w.Close()
	}()
	err = h.ids.run(ctx, task{script: unpack, dir: tree, stdin: archive})
	archive.CloseWithError(err)
	return cmp.Or(<-written, err, changes.Close())
}

// split writes a disk's folders as two archives. In the first, every folder is root's and writable,
// and no program is setuid, so that the user can delete the tree like any other entry of the cache.
// The second has the true owners and modes of those folders, to lie on top.
func (i ids) split(disk *ext4.Disk, folders []bootable.Folder, tree, changes io.Writer) error {
	buffered := bufio.NewWriterSize(tree, 256<<10)
	below, above := tar.NewWriter(buffered), tar.NewWriter(changes)
	pending := map[string]tar.Header{} // the folders that are not in the second archive
	restore := func(name string) error {
		var missing []tar.Header
		for h, ok := pending[name]; ok; h, ok = pending[name] {
			delete(pending, name)
			missing, name = append(missing, h), path.Dir(name)
		}
		for _, h := range slices.Backward(missing) {
			if err := above.WriteHeader(&h); err != nil {
				return err
			}
		}
		return nil
	}
	buffer := make([]byte, 256<<10)
	visit := func(h *tar.Header, content io.Reader) (err error) {
		h.Uid, h.Gid = i.users.nearest(h.Uid), i.groups.nearest(h.Gid)
		if h.Typeflag != tar.TypeDir {
			h.Mode &^= 0o6000 // which has no effect in a container anyway
		} else if pending[h.Name] = *h; h.Uid != 0 || h.Mode&0o700 != 0o700 {
			h.Uid, h.Mode, err = 0, h.Mode|0o700, restore(h.Name)
		}
		if err = errors.Join(err, below.WriteHeader(h)); err == nil && content != nil {
			_, err = io.CopyBuffer(below, content, buffer)
		}
		return err
	}
	for _, f := range folders {
		if err := disk.Walk(f.OnDisk, path.Join(".", f.Path), visit); err != nil {
			return err
		}
	}
	return errors.Join(below.Close(), buffered.Flush(), above.Close())
}
