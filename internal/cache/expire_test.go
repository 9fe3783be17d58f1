package cache

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/slowsince/slowsince/internal/testkit"
)

func TestAnImageExpiresHoweverOftenItIsUsed(t *testing.T) {
	c := testkit.Must(Open(t.TempDir()))
	use := func() (dir, fingerprint string) {
		e := testkit.Must(c.Get(t.Context(), Key{Kind: Images, Label: "a"}, func(string) error { return nil }))
		defer e.Close()
		return e.Dir, testkit.Must(c.Fingerprint())
	}
	dir, first := use()
	built := time.Now().Add(-2 * time.Hour)
	err := errors.Join(os.Chtimes(dir, built, built), c.Expire(3*time.Hour))
	if _, again := use(); err != nil || again != first {
		t.Errorf("a young image was built again: %v", err)
	}
	err = c.Expire(time.Hour)
	if _, again := use(); err != nil || again == first {
		t.Errorf("an old image was kept: %v", err)
	}
}
