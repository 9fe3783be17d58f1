package container

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/slowsince/slowsince/images/internal/container/layers"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/qemu"
	"github.com/slowsince/slowsince/internal/testkit"
)

func TestUsersAreLookedUpAsByAContainerEngine(t *testing.T) {
	const passwd = "root:x:0:0::/root:/bin/sh\n# note\napp:x:1000:1001::/home/app:/bin/sh\r\n"
	const group = "audio:x:29:other,app\nstaff:x:50:\n"
	for user, want := range map[string]string{
		"": "{0 0 [] root /root}", "app": "{1000 1001 [29] app /home/app}", "1000": "{1000 1001 [29] app /home/app}",
		"app:staff": "{1000 50 [] app /home/app}", "65532:65532": "{65532 65532 [] 65532 /}", "7": "{7 0 [] 7 /}",
		"ghost": `no user "ghost"`, "app:ghost": `no group "ghost"`, "-1": `no user "-1"`,
	} {
		a, err := lookUp(user, passwd, group)
		if err == nil && fmt.Sprint(a) != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, %v, want %s", user, a, err, want)
		}
	}
}

func TestTheConfigurationIsRecordedWithoutSecrets(t *testing.T) {
	scratch := testkit.Must(qemu.Scratch(t.TempDir()))
	defer scratch.Close()
	tree := layers.New(scratch)
	err := errors.Join(tree.WriteFile("/opt/start", []byte("#!/bin/sh"), 0o755),
		tree.WriteFile("/tini", []byte("ELF"), 0o755))
	src := source{config: &v1.ConfigFile{Config: v1.Config{User: "7", Entrypoint: []string{"/tini", "--", "start"},
		Env: []string{"PATH=/bin:/opt", "DB_PASSWORD=hunter22"}}}}
	var img bootable.Image
	if err = errors.Join(err, src.configure(&img, image.Spec{}, src.contents(tree))); err != nil {
		t.Fatal(err)
	}
	c := img.Provenance.Config
	if c.User != "7" || !slices.Equal(slices.Collect(maps.Keys(c.Scripts)), []string{"start"}) ||
		c.Env["PATH"] != "/bin:/opt" || strings.Contains(fmt.Sprint(c), "hunter22") {
		t.Errorf("recorded %+v", c)
	}
	if !slices.Contains(img.Env, "SLOWSINCE_USER=7:0") || !slices.Contains(img.Env, "DB_PASSWORD=hunter22") {
		t.Errorf("the commands get %q", img.Env)
	}
	err = src.configure(&img, image.Spec{User: "root", IgnoreEntrypoint: true}, src.contents(tree))
	if c = img.Provenance.Config; err != nil || c.User != "" || c.Entrypoint != nil || c.Scripts != nil {
		t.Errorf("with the release's own keys: %+v, %v", c, err)
	}
}
