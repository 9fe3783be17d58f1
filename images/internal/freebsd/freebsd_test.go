package freebsd

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/images/internal/freebsd/distset"
	"github.com/slowsince/slowsince/images/internal/freebsd/distset/settest"
	"github.com/slowsince/slowsince/images/internal/freebsd/iso9660"
	"github.com/slowsince/slowsince/images/internal/freebsd/media"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/qemu"
	"github.com/slowsince/slowsince/internal/testkit"
)

func i386(version string) media.Release { return media.Lookup(version, "i386") }

func TestCDHoldsTheReleasesOwnFiles(t *testing.T) {
	for version, second := range map[string]string{"5.0": "sets/crypto", "6.2": "sets/generic"} {
		system := testkit.Must(settest.Release(version).Load(t))
		dir := t.TempDir()
		path := filepath.Join(dir, "cd")
		in := installation{i386(version), defaultDiskSize}
		if err := in.prepare(dir, path, filepath.Join(dir, "disk"), system); err != nil {
			t.Fatal(err)
		}
		file := testkit.Must(os.Open(path))
		defer file.Close()
		root := testkit.Must(iso9660.Open(file, testkit.Must(file.Stat()).Size()))
		for name, want := range map[string]string{
			"boot/loader": "boot/loader", "usr/bin/tar": "usr/bin/bsdtar", "usr/bin/gzip": "usr/bin/gunzip",
			distset.KernelPath: version + "-RELEASE", "etc/rc": qemu.MarkDone, "boot/loader.rc": "\nstart\n",
			"sets/base": "\x1f\x8b", second: "\x1f\x8b", "dev": "", "mnt": "",
		} {
			got := testkit.Must(io.ReadAll(testkit.Must(root.Find(name)).Content()))
			if !strings.Contains(string(got), want) {
				t.Errorf("%s: /%s holds %.40q, want %q in it", version, name, got, want)
			}
		}
		tree := testkit.Must(installerTree(i386(version), system, keys{}))
		if tree["usr/libexec/ld-elf.so.1"] == nil || tree["usr/lib/libc.so.5"] == nil ||
			tree["usr/share/noise"] != nil {
			t.Errorf("%s: the CD lacks the linker or libc, or has what it does not need", version)
		}
	}
}

func TestUnusableSetsOrDiskAreRefused(t *testing.T) {
	for want, c := range map[string]struct {
		extra settest.Member
		size  int64
	}{
		"no /sbin/newfs, which the":  {settest.Link(tar.TypeSymlink, "sbin/newfs", "gone"), defaultDiskSize},
		"boot2 in the sets has 9000": {settest.File("boot/boot2", strings.Repeat("x", 9000)), defaultDiskSize},
		"of 10 MiB is too small":     {settest.File("x", ""), 10 << 20},
	} {
		dir := t.TempDir()
		system := testkit.Must(settest.Release("5.4", c.extra).Load(t))
		in := installation{i386("5.4"), c.size}
		err := in.prepare(dir, filepath.Join(dir, "cd"), filepath.Join(dir, "disk"), system)
		settest.WantError(t, err, want)
	}
}

func TestEveryChangeToTheGuestIsDocumented(t *testing.T) {
	manual := string(testkit.Must(os.ReadFile("../../../docs/freebsd.md")))
	tree := testkit.Must(installerTree(i386("5.4"), testkit.Must(settest.Release("5.4").Load(t)), keys{kind: "rsa"}))
	archive := tar.NewReader(testkit.Must(gzip.NewReader(tree["sets/settings"])))
	changed := map[string]string{}
	for h, err := archive.Next(); !errors.Is(err, io.EOF); h, err = archive.Next() {
		changed[testkit.Must(h, err).Name] = string(testkit.Must(io.ReadAll(archive)))
		documented := strings.Contains(manual, "/"+h.Name) || strings.HasPrefix(h.Name, "etc/ssh/ssh_host_")
		if !documented || strings.Contains(h.Name, "nsswitch") {
			t.Errorf("/%s is changed", h.Name)
		}
		if strings.HasSuffix(h.Name, "_key") && h.Mode != 0o600 {
			t.Errorf("sshd would refuse /%s, of mode %o", h.Name, h.Mode)
		}
	}
	want := "# ttyv9 stays on \nttyv0\t\"/usr/libexec/getty Pc\"\tcons25\toff  secure\n" +
		"ttyp0\tnone\tnetwork\ton secure\n"
	if changed["etc/ttys"] != want {
		t.Errorf("/etc/ttys is %q", changed["etc/ttys"])
	}
	if conf := changed["boot/loader.conf"]; !strings.Contains(conf, "comconsole") || strings.Contains(conf, "cd9660") {
		t.Errorf("/boot/loader.conf is %q", conf)
	}
}

// runInstaller runs the installer's script on the host, with no program in
// reach: each that it calls is a function that does nothing.
func runInstaller(failing string) string {
	var stubs string
	for name := range strings.FieldsSeq("newfs mount umount tar rm mv sleep reboot") {
		stubs += name + "() { [ " + name + " != '" + failing + "' ]; }\n"
	}
	script := strings.Replace(string(ownFiles(i386("5.0"), "cd")["etc/rc"]), "\nPATH=", "\nPATH=/nowhere #", 1)
	out, _ := exec.Command("/bin/sh", "-c", stubs+script).CombinedOutput()
	return string(out)
}

func TestInstallerNamesTheStepThatFails(t *testing.T) {
	for failing, end := range map[string]string{
		"":      qemu.MarkStep + "umount\n" + qemu.MarkDone + "\n",
		"newfs": qemu.MarkStep + "newfs\n" + qemu.MarkFailed + "\n",
		"tar":   qemu.MarkStep + "unpack base\n" + qemu.MarkFailed + "\n",
	} {
		if got := runInstaller(failing); !strings.HasSuffix(got, end) {
			t.Errorf("with %q failing it prints %q", failing, got)
		}
	}
}

func TestBadSpecsAreRefused(t *testing.T) {
	for want, spec := range map[string]image.Spec{
		`"4.11" is not in the catalogue`: {Version: "4.11", Arch: "i386"},
		`are i386, not "amd64"`:          {Version: "6.2", Arch: "amd64"},
		`are amd64, not "i386"`:          {Version: "15.1", Arch: "i386"},
		`"13.9" is not in the`:           {Version: "13.9", Arch: "amd64"},
		"no packages":                    {Version: "6.2", Arch: "i386", Packages: []string{"grep"}},
		"too large":                      {Version: "6.2", Arch: "i386", DiskSize: 1 << 40},
	} {
		_, err := lookUp(spec)
		settest.WantError(t, err, want)
	}
}

func TestEveryReleaseGetsUFS1(t *testing.T) {
	if script := string(ownFiles(i386("5.0"), "cd")["etc/rc"]); !strings.Contains(script, "\nstep newfs newfs -O 1 ") {
		t.Errorf("the installer leaves the format to the release:\n%s", script)
	}
}

func TestMediaFromTheEnvironment(t *testing.T) {
	if _, err := qemu.Version(); err != nil {
		t.Skip("needs QEMU")
	}
	named, own := t.TempDir(), t.TempDir()
	t.Setenv(mediaVariable, named)
	for media, want := range map[string]string{"": named, own: own} {
		_, err := get(t.Context(), bootable.Request{Spec: image.Spec{Version: "5.1", Arch: "i386", Media: media},
			Cache: testkit.Must(cache.Open(t.TempDir()))})
		settest.WantError(t, err, "the folder "+want+" holds no")
	}
}

func TestSettingsSuitTheRelease(t *testing.T) {
	for version, want := range map[string]struct {
		cd, disk, key string
		acpi          bool
	}{
		"6.4": {"acd0", "ad0s1a", "rsa", false}, "8.4": {"acd0", "ad0s1a", "rsa", true},
		"10.4": {"cd0", "ada0s1a", "rsa", true}, "16.0": {"cd0", "ada0s1a", "ed25519", true},
	} {
		r := i386(version)
		cd, disk := ownFiles(r, "both", "cd"), ownFiles(r, "both", "disk")
		k := testkit.Must(newKeys(t.TempDir(), r))
		if !strings.Contains(string(cd["boot/loader.conf"]), ":/dev/"+want.cd) ||
			!strings.HasPrefix(string(disk["etc/fstab"]), "/dev/"+want.disk) ||
			!strings.Contains(string(disk["etc/ssh/sshd_config"]), "ssh_host_"+want.key+"_key\n") ||
			k.kind != want.key ||
			strings.Contains(string(disk["boot/loader.conf"]), "acpi.0.disabled") == want.acpi ||
			strings.Contains(string(disk["boot/loader.conf"]), "request_pool") == want.acpi ||
			strings.Contains(machine(r.Arch, isEarly(r)).Board, "acpi=off") == want.acpi {
			t.Errorf("%s: the key is %s, the CD has %q and the disk %q", version, k.kind, cd["boot/loader.conf"], disk)
		}
	}
}
