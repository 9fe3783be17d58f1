package debian

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/image"
)

func TestOnlyWhatIsGoneIsLookedForElsewhere(t *testing.T) {
	noSuite := errors.New("E: The repository 'http://mirror.example/debian bullseye Release' does not have a Release " +
		"file.")
	noFile := errors.New("E: Failed to fetch http://mirror.example/pool/libc6.deb  404  Not Found")
	for _, c := range []struct {
		own     string
		answers []error
		want    source
	}{
		{"", []error{nil}, source{}},
		{"", []error{noFile, nil}, fallbacks[1]},
		{"", []error{noSuite, noSuite, nil}, fallbacks[2]},
		{"", []error{noSuite, noSuite, noSuite}, source{}},
		{"", []error{errors.New("E: Unable to locate package nonesuch")}, source{}},
		{"http://mirror.example", []error{noSuite}, source{}},
	} {
		tries := 0
		served, err := fromMirrors(c.own, func(source) error { tries++; return c.answers[tries-1] })
		if tries != len(c.answers) || served != c.want || !errors.Is(err, c.answers[tries-1]) {
			t.Errorf("%q, %v: %d tries gave %+v, %v", c.own, c.answers, tries, served, err)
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
	_, err = get(t.Context(), bootable.Request{Spec: spec, Cache: c, Progress: func(string) {}})
	if err == nil || !gone.MatchString(err.Error()) || !strings.Contains(err.Error(), mirror.URL) {
		t.Errorf("got %v", err)
	}
	if left, _ := c.List(); len(left) > 0 {
		t.Errorf("left in the cache: %v", left)
	}
}
