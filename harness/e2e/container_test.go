//go:build guests

package e2e

import (
	"encoding/base64"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/testkit"
)

// spinner works for as long as the file "rounds" in its folder says, times $SCALE.
const spinner = `
#include <stdio.h>
#include <stdlib.h>
int main(void) {
	long rounds;
	FILE *f = fopen("rounds", "r");
	if (!f || fscanf(f, "%ld", &rounds) != 1) return 1;
	for (volatile long i = rounds * atol(getenv("SCALE")); i > 0; i--) {}
	return 0;
}`

// makeImages leaves three images in the layout "layout". v1 has musl and busybox.
// v2 is a layer on top, with twice the rounds. bare has one static program and no
// shell; the program is called gzip, so that a stand-in from busybox would show.
const makeImages = `
musl-gcc -O1 -o spin spin.c
musl-gcc -O1 -static -o spin-static spin.c
edit() { rm -rf bundle; umoci unpack --rootless --image "layout:$1" bundle
	(cd bundle/rootfs; sh -ec "$3"); umoci repack --image "layout:$2" bundle; }
umoci init --layout layout
umoci new --image layout:empty
umoci config --image layout:empty --config.env SCALE=1000 --config.env PATH=/opt/bin:/bin --config.workingdir /srv/data
edit empty v1 'mkdir -p bin lib opt/bin srv/data; echo 2000 > srv/data/rounds; touch srv/data/old
	cp /bin/busybox bin; for name in sh stat; do ln -s busybox bin/$name; done
	cp -L /lib/ld-musl-x86_64.so.1 lib; cp ../../spin opt/bin'
edit v1 v2 'echo 4000 > srv/data/rounds; rm srv/data/old'
edit empty bare 'mkdir -p opt/bin srv/data; echo 4000 > srv/data/rounds; cp ../../spin-static opt/bin/gzip'
mkdir -p owned/srv; echo secret > owned/srv/a; ln owned/srv/a owned/srv/b
tar -cf owned.tar --owner=:70000 --group=:42 --mode=4710 -C owned srv/a srv/b
umoci raw add-layer --image layout:v2 owned.tar
`

const containerMatrix = `
releases:
  - docker://REGISTRY/app:v1
  - image: docker://REGISTRY/app:v2
    setup: |
      test ! -e old
      test "$(stat -c '%u:%g %a %h' /srv/b)" = '70000:42 4710 2'
      test ! -e /usr/sbin/sshd
  - docker-archive:./bare.tar
workloads:
  - name: spin
    run: if [ -e /bin/sh ]; then spin; else gzip; fi
    verify: test "$PWD $PATH" = "/srv/data /opt/bin:/bin"
`

func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

// startRegistry returns the address of a registry on loopback that admits only alice.
func startRegistry(t *testing.T, password string) string {
	dir := t.TempDir()
	write(t, dir, "htpasswd", fmt.Sprintf("alice:%s\n",
		testkit.Must(bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost))), 0o600)
	write(t, dir, "config.yml", fmt.Sprintf(`{version: 0.1, http: {addr: "127.0.0.1:0"},
  storage: {filesystem: {rootdirectory: %q}},
  auth: {htpasswd: {realm: test, path: %q}}}`, filepath.Join(dir, "data"), filepath.Join(dir, "htpasswd")), 0o600)
	var log buffer
	cmd := exec.Command("docker-registry", "serve", filepath.Join(dir, "config.yml"))
	cmd.Stderr = &log
	t.Cleanup(testkit.Must(process.Start(cmd)).Kill)
	listening := regexp.MustCompile(`listening on (127\.0\.0\.1:\d+)`)
	for range 600 {
		if m := listening.FindStringSubmatch(log.String()); m != nil {
			return m[1]
		}
		time.Sleep(50 * time.Millisecond)
	}
	t.Fatalf("the registry does not start:\n%s", log.String())
	return ""
}

func TestLongContainers(t *testing.T) {
	long(t)
	for _, tool := range []string{"docker-registry", "umoci", "skopeo", "musl-gcc", "busybox"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Fatal("this test needs Debian's docker-registry, umoci, skopeo, musl-tools and busybox-static: ", err)
		}
	}
	registry := startRegistry(t, "sesame")
	dir := project(t, strings.ReplaceAll(containerMatrix, "REGISTRY", registry))
	write(t, dir, "spin.c", spinner, 0o644)
	push := "skopeo --insecure-policy copy -q --dest-tls-verify=false --dest-creds alice:sesame "
	shell(t, dir, makeImages+push+"oci:layout:v1 docker://"+registry+"/app:v1\n"+
		push+"--dest-compress-format zstd oci:layout:v2 docker://"+registry+"/app:v2\n"+
		"skopeo --insecure-policy copy -q oci:layout:bare docker-archive:bare.tar:app:bare")
	as := func(password string, args ...string) *call {
		config := t.TempDir()
		write(t, config, "config.json", fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, registry,
			base64.StdEncoding.EncodeToString([]byte("alice:"+password))), 0o600)
		c := command(t, dir, args...)
		c.Env = append(c.Env, "DOCKER_CONFIG="+config)
		return c
	}

	if said := as("wrong", "images", "build", "v1").expect(3).stderr.String(); !strings.Contains(said,
		"docker login "+registry) {
		t.Errorf("a wrong password gives:\n%s", said)
	}
	r := as("sesame", "run", "--json", "--out", "run").expect(0).result()
	first := *subject(t, r, "v1", "spin").Median
	for _, release := range []string{"v2", "bare"} {
		if ratio := *subject(t, r, release, "spin").Median / first; ratio < 1.7 || ratio > 2.2 {
			t.Errorf("%s takes %.2f times as long as v1, want about twice", release, ratio)
		}
	}
	if report := as("", "report", "run").expect(0).stdout.String(); !strings.Contains(report, "Debian's Linux 6.1") {
		t.Errorf("the report does not name the kernel:\n%s", report)
	}
}

func TestLongTheContainerExample(t *testing.T) {
	long(t)
	dir := t.TempDir()
	examples := process.Quote(testkit.Must(filepath.Abs("../../examples")))
	shell(t, dir, "cp -R "+examples+"/builds "+examples+"/containers* .; containers/make-images.sh")
	r := command(t, dir, "run", "-f", "containers.yaml", "--json").expect(0).result()
	if s := step(t, r, "dedupe", "v2"); s.Change != verdict.Slower || len(s.Warnings) > 0 {
		t.Errorf("got %+v, want v3 slower with the same output", s)
	}
}

// TestLongAContainersConfiguration has one tree of files, so that only its configuration can change the work.
func TestLongAContainersConfiguration(t *testing.T) {
	long(t)
	dir := project(t, `
releases: ["oci:layout:plain", "oci:layout:wrapped", "oci:layout:user"]
workloads:
  - {name: direct, run: work, prepare: 'test "$(id -u)" = 0'}
  - {name: whole, run: $SLOWSINCE_ENTRYPOINT, only: [plain, wrapped]}
`)
	write(t, dir, "work", `#!/bin/sh
[ "$(id -u) $(id -G) $HOME" != "7 8 9 /home/app" ] || ROUNDS=40000
seq "$ROUNDS" | md5sum >/dev/null; echo done >/dev/stdout`, 0o755)
	shell(t, dir, `mkdir -p root/bin root/etc; cp /bin/busybox work root/bin
		for name in sh id seq md5sum env; do ln -s busybox root/bin/$name; done
		echo app:x:7:8::/home/app:/bin/sh >root/etc/passwd; echo more:x:9:app >root/etc/group
		umoci init --layout layout; umoci new --image layout:plain; umoci insert --rootless --image layout:plain root /
		umoci config --image layout:plain --config.env ROUNDS=10000 --config.cmd work
		umoci config --image layout:plain --tag wrapped --config.entrypoint env --config.entrypoint ROUNDS=30000
		umoci config --image layout:wrapped --tag user --config.user app --config.env COLOUR=no`)
	r := command(t, dir, "run", "--json", "--out", "run").expect(0).result()
	if s := step(t, r, "direct", "plain"); s.Doubt != verdict.Entrypoint {
		t.Errorf("without the entry point: %+v", s)
	}
	for _, s := range []verdict.Step{step(t, r, "whole", "plain"), step(t, r, "direct", "wrapped")} {
		if s.Change != verdict.Slower || !strings.Contains(fmt.Sprint(s.Notes), "configurations differ") {
			t.Errorf("got %+v", s)
		}
	}
	said := command(t, dir, "explain", "run", "--workload", "direct").expect(0).stdout.String()
	runtest.Says(t, said, `The user ("root" -> "app") alone gives`)
}
