//go:build guests

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/qemu"
	"github.com/slowsince/slowsince/internal/testkit"
)

// The guest is an empty container image, because a Debian one is built anew for
// each version of QEMU. SLOWSINCE_TEST_QEMU names a folder that keeps the download.
func TestLongOtherQEMU(t *testing.T) {
	long(t)
	folder := os.Getenv("SLOWSINCE_TEST_QEMU")
	if folder == "" {
		folder = t.TempDir()
	}
	bin := strings.TrimSpace(testkit.Must(process.Output(t.Context(), "../../scripts/other-qemu.sh", folder)))
	said := testkit.Must(process.Output(t.Context(), filepath.Join(bin, qemu.Program("amd64")), "--version"))
	version, _, _ := strings.Cut(strings.TrimPrefix(said, "QEMU emulator version "), "\n")
	if version == testkit.Must(qemu.Version()) {
		t.Skipf("QEMU %s is the installed one, which all other tests use", version)
	}
	dir := project(t, `
releases: [oci:layout]
workloads: [{name: count, run: 'for ((i = 0; i < 2000; i++)); do :; done'}]
`)
	shell(t, dir, "umoci init --layout layout; umoci new --image layout:empty")
	var medians []float64
	for _, out := range []string{"booted", "restored"} {
		c := command(t, dir, "run", "--json", "--out", out)
		c.Env = append(c.Env, "PATH="+bin+":"+os.Getenv("PATH"))
		medians = append(medians, *subject(t, c.expect(0).result(), "layout", "count").Median)
		if manifest := string(testkit.Must(os.ReadFile(filepath.Join(dir, out, "manifest.json")))); !strings.Contains(manifest, version) {
			t.Errorf("the run was not on QEMU %s:\n%s", version, manifest)
		}
	}
	if ratio := medians[1] / medians[0]; ratio < 0.97 || ratio > 1.03 {
		t.Errorf("the instruction clock gave %v s", medians)
	}
}
