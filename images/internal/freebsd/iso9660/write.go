package iso9660

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/diskfs/go-diskfs/backend/file"
	"github.com/diskfs/go-diskfs/filesystem/iso9660"

	"github.com/slowsince/slowsince/internal/fileio"
)

// A Tree is the content of a disc, by path. A nil value is an empty folder;
// other folders are implied. Everything is root's, readable and executable.
// It passes through the host's file system, so no two names may differ only in case.
type Tree map[string]*io.SectionReader

// Bytes returns data as the content of a file in a Tree.
func Bytes(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// Write makes a new image of tree, with Rock Ridge names. It boots the file at
// the path boot, by El Torito without floppy emulation.
func Write(image string, tree Tree, boot string) (err error) {
	folder := image + ".files"
	defer os.RemoveAll(folder)
	for name, content := range tree {
		if err := place(filepath.Join(folder, name), content); err != nil {
			return err
		}
	}
	f, err := os.OpenFile(image, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	disc, err := iso9660.Create(file.New(f, false), 0, 0, sectorSize, folder)
	if err != nil {
		return err
	}
	err = disc.Finalize(iso9660.FinalizeOptions{RockRidge: true, Normalize: true,
		ElTorito: &iso9660.ElTorito{Entries: []*iso9660.ElToritoEntry{{BootFile: boot}}}})
	if err != nil {
		return err
	}
	// FreeBSD 5 and 6 know Rock Ridge only by its first name. The root folder, which
	// gives the name, follows the volume descriptors.
	start := make([]byte, 32*sectorSize)
	n, _ := f.ReadAt(start, 0) // a small image has less
	if _, err := f.WriteAt(bytes.Replace(start[:n], []byte("IEEE_P1282"), []byte("RRIP_1991A"), 1), 0); err != nil {
		return err
	}
	end, err := f.Seek(0, io.SeekEnd)
	return errors.Join(err, f.Truncate(end+150*sectorSize)) // drivers read ahead, past the last file
}

func place(path string, content *io.SectionReader) error {
	if content == nil {
		return os.MkdirAll(path, 0o700)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return fileio.Write(path, os.O_TRUNC, 0o700, fileio.From(io.NewSectionReader(content, 0, content.Size())))
}
