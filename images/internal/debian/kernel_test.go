package debian

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/slowsince/slowsince/internal/testkit"
)

func TestAModuleIsReadWhateverItsCompression(t *testing.T) {
	module := bytes.Repeat([]byte("code"), 1000)
	var inXZ bytes.Buffer
	w := testkit.Must(xz.NewWriter(&inXZ))
	if _, err := w.Write(module); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot compress the module")
	}
	for name, data := range map[string][]byte{"a.ko": module, "a.ko.xz": inXZ.Bytes(),
		"a.ko.zst": zstd.EncodeTo(nil, module)} {
		file := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(file, data, 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := readModule(file); err != nil || !bytes.Equal(got, module) {
			t.Errorf("%s: got %d bytes, %v", name, len(got), err)
		}
	}
}
