// Package fileio reads and writes files and archives in one call, where the standard library needs several.
package fileio

import (
	"archive/tar"
	"encoding/json"
	"errors"
	"io"
	"os"
)

// Write opens a file for writing with those further flags, has fill write to it, and closes it.
func Write(name string, flags int, mode os.FileMode, fill func(io.Writer) error) error {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|flags, mode)
	if err != nil {
		return err
	}
	return errors.Join(fill(f), f.Close())
}

// From returns a fill that copies r.
func From(r io.Reader) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, r)
		return err
	}
}

// Create makes a file of all that r has.
func Create(name string, r io.Reader) error { return Write(name, os.O_TRUNC, 0o666, From(r)) }

// Append adds all that r has to a file, which need not exist.
func Append(name string, r io.Reader) error { return Write(name, os.O_APPEND, 0o666, From(r)) }

// Read opens a file for as long as use takes.
func Read(name string, use func(io.Reader) error) error {
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	return use(f)
}

// StartsWith reports whether a file can be read and starts with the magic bytes.
func StartsWith(name, magic string) bool {
	start := make([]byte, len(magic))
	err := Read(name, func(r io.Reader) error {
		_, err := io.ReadFull(r, start)
		return err
	})
	return err == nil && string(start) == magic
}

// ReadJSON fills a value from a file.
func ReadJSON[T any](name string, value *T) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

// WriteJSON stores a value in a file that only the user can read.
func WriteJSON[T any](name string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(name, data, 0o600)
}

// EachMember calls visit for each member of a tar archive, until one returns an error.
func EachMember(archive io.Reader, visit func(h *tar.Header, content io.Reader) error) error {
	for members := tar.NewReader(archive); ; {
		h, err := members.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := visit(h, members); err != nil {
			return err
		}
	}
}
