package debian

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/image"
)

func TestOnlyAMissingReleaseIsLookedForInTheArchive(t *testing.T) {
	gone := errors.New("E: The repository 'http://mirror.example/debian bullseye Release' does not have a Release file.")
	for _, c := range []struct {
		own   string
		first error
		want  []string
	}{
		{"", nil, []string{""}},
		{"", gone, []string{"", archive}},
		{"", errors.New("E: Unable to locate package nonesuch"), []string{""}},
		{"http://mirror.example", gone, []string{"http://mirror.example"}},
	} {
		var tried []string
		err := fromMirrors(c.own, func(mirror string) error {
			if tried = append(tried, mirror); mirror == archive {
				return nil
			}
			return c.first
		})
		if !slices.Equal(tried, c.want) || (err != nil) != (c.first != nil && len(tried) == 1) {
			t.Errorf("%q, %v: tried %q and got %v", c.own, c.first, tried, err)
		}
	}
}

// The fall-back hangs on apt's wording, so that is checked against the real apt.
func TestAMirrorWithoutTheRelease(t *testing.T) {
	if _, err := exec.LookPath("mmdebstrap"); err != nil {
		t.Skip("needs mmdebstrap")
	}
	mirror := httptest.NewServer(http.NotFoundHandler())
	defer mirror.Close()
	c, err := cache.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	spec := image.Spec{Kind: image.Debian, Version: "bullseye", Arch: "amd64", Media: mirror.URL}
	_, err = Get(t.Context(), image.Request{Spec: spec, Cache: c, Progress: func(string) {}})
	if err == nil || !noRelease.MatchString(err.Error()) || !strings.Contains(err.Error(), mirror.URL) {
		t.Errorf("got %v", err)
	}
	if left, _ := c.List(); len(left) > 0 {
		t.Errorf("left in the cache: %v", left)
	}
}
