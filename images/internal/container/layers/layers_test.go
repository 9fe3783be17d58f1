package layers

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

// layer makes an archive of words such as dir/, file=content, link->target and hard=>target.
func layer(words string) io.Reader {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for word := range strings.FieldsSeq(words) {
		h, content := &tar.Header{Typeflag: tar.TypeReg, Mode: 0o755}, ""
		if name, target, ok := strings.Cut(word, "->"); ok {
			h.Typeflag, h.Name, h.Linkname = tar.TypeSymlink, name, target
		} else if name, target, ok := strings.Cut(word, "=>"); ok {
			h.Typeflag, h.Name, h.Linkname = tar.TypeLink, name, target
		} else if h.Name, content, _ = strings.Cut(word, "="); strings.HasSuffix(word, "/") {
			h.Typeflag = tar.TypeDir
		}
		h.Size = int64(len(content))
		_ = w.WriteHeader(h) // a buffer cannot fail
		_, _ = io.WriteString(w, content)
	}
	_ = w.Close()
	return &out
}

func newTree(t *testing.T) *Tree {
	scratch, err := os.Create(filepath.Join(t.TempDir(), "scratch"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { scratch.Close() })
	return New(scratch)
}

// listing returns the tree in the words of layer. It demands what makes the archive
// safe to unpack: each name once, in a folder that came before it.
func listing(t *testing.T, tree *Tree) string {
	var archive bytes.Buffer
	if err := tree.WriteTar(&archive); err != nil {
		t.Fatal(err)
	}
	var words []string
	kinds := map[string]byte{}
	for r := tar.NewReader(&archive); ; {
		h, err := r.Next()
		if errors.Is(err, io.EOF) {
			return strings.Join(words[1:], " ")
		} else if err != nil {
			t.Fatal(err)
		}
		name, target := strings.TrimPrefix(h.Name, "./"), strings.TrimPrefix(h.Linkname, "./")
		if kinds[name] != 0 || !filepath.IsLocal(name) || name != path.Clean(name) ||
			name != "." && kinds[path.Dir(name)] != tar.TypeDir ||
			h.Typeflag == tar.TypeLink && kinds[target] != tar.TypeReg {
			t.Fatalf("%q is not safe to unpack after %q", h.Name, words)
		}
		kinds[name] = h.Typeflag
		content, _ := io.ReadAll(r)
		words = append(words, name+map[byte]string{tar.TypeDir: "/", tar.TypeReg: "=" + string(content),
			tar.TypeSymlink: "->" + h.Linkname, tar.TypeLink: "=>" + target}[h.Typeflag])
	}
}

func TestLayersAreJoined(t *testing.T) {
	for name, c := range map[string]struct{ layers, want string }{
		"the later wins":              {"d/a=1 d/b=1 | d/ d/a=2", "d/ d/a=2 d/b=1"},
		"a whiteout":                  {"d/a=1 d/e/b=1 c=1 | d/.wh.e .wh.c .wh.none", "d/ d/a=1"},
		"a whiteout spares its layer": {"a=1 d/old=1 | a=2 .wh.a d/new=2 .wh.d", "a=2 d/ d/new=2"},
		"opaque, first":               {"d/a=1 d/e/b=1 f=1 | d/.wh..wh..opq d/e/c=2", "d/ d/e/ d/e/c=2 f=1"},
		"opaque, last":                {"d/a=1 d/e/b=1 f=1 | d/e/c=2 d/.wh..wh..opq", "d/ d/e/ d/e/c=2 f=1"},
		"a folder comes back empty":   {"d/a=1 | .wh.d | d/", "d/"},
		"a file replaces a folder":    {"d/a=1 | d=2 d/.wh.a", "d=2"},
		"a folder replaces a link":    {"e/a=1 d->e | d/ d/b=2", "d/ d/b=2 e/ e/a=1"},
		"through a link":              {"usr/lib/ lib->usr/lib | lib/a=2", "lib->usr/lib usr/ usr/lib/ usr/lib/a=2"},
		"links stay inside": {"a->/etc b->../../etc | a/x=1 b/y=2 /z=3",
			"a->/etc b->../../etc etc/ etc/x=1 etc/y=2 z=3"},
		"a file replaces a link":       {"a=1 l->a | l=2", "a=1 l=2"},
		"hard links, in any order":     {"z=1 a=>z | m=>./z", "a=1 m=>a z=>a"},
		"a hard link outlives a name":  {"a=1 b=>a c=>a | .wh.a c=2", "b=1 c=2"},
		"an error: out of the image":   {"d/../../x=1", "leads out"},
		"an error: a loop":             {"a->b b->a a/x=1", "loop of symbolic links"},
		"an error: below a file":       {"a=1 a/b=2", "not a folder"},
		"an error: a link to the host": {"a=>/etc/passwd", "no file of the image"},
		"an error: a long name":        {strings.Repeat("n", 256), "longer than 255"},
	} {
		tree := newTree(t)
		var err error
		for words := range strings.SplitSeq(c.layers, "|") {
			err = errors.Join(err, tree.Apply(layer(words)))
		}
		if strings.HasPrefix(name, "an error") {
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: got %v", name, err)
			}
		} else if got := listing(t, tree); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestAnyLayersGiveASafeArchive(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	name := func() string {
		parts := make([]string, 1+random.IntN(3))
		for i := range parts {
			parts[i] = []string{"a", "b", "a", "b", "..", ".", "", ".wh.a", opaque}[random.IntN(9)]
		}
		return strings.Join(parts, "/")
	}
	scratch := newTree(t).scratch
	for range 500 {
		tree := New(scratch)
		for range 20 {
			_ = tree.Apply(layer(name() +
				[]string{"/", "=x", "->" + name(), "=>" + name()}[random.IntN(4)])) // many are refused
		}
		listing(t, tree)
	}
}

func TestLimits(t *testing.T) {
	var huge bytes.Buffer
	if err := tar.NewWriter(&huge).WriteHeader(&tar.Header{Name: "huge", Size: MaxBytes + 1}); err != nil {
		t.Fatal(err)
	}
	crowded := newTree(t)
	crowded.files = MaxFiles - 1
	for want, err := range map[string]error{"32 GiB": newTree(t).Apply(&huge),
		fmt.Sprint(MaxFiles): crowded.Apply(layer("a b"))} {
		if !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want the limit of %s", err, want)
		}
	}
}
