package matrix

import (
	"strings"
	"testing"
)

func TestNamesOfImages(t *testing.T) {
	digest := strings.Repeat("0123456789abcdef", 4)
	for written, want := range map[string][3]string{
		"debian/12":                             {"bookworm", "debian/bookworm"},
		"Debian:13":                             {"trixie", "debian/trixie"},
		"debian:bullseye":                       {"bullseye", "debian/bullseye"},
		"docker://python:3.12-slim":             {"3.12-slim", "docker://python:3.12-slim"},
		"docker://host.example:5000/team/app":   {"app", "docker://host.example:5000/team/app"},
		"docker://app@sha256:" + digest:         {"0123456789ab", "docker://app@sha256:" + digest},
		"docker-archive:./out/app.tar":          {"app", "docker-archive:app.tar", "/project/out/app.tar"},
		"docker-archive:/all.tar:team/app:v1.2": {"v1.2", "docker-archive:all.tar:team/app:v1.2", "/all.tar"},
		"oci:./folder:v2":                       {"v2", "oci:folder:v2", "/project/folder"},
	} {
		r := mustRead(t, release(`"`+written+`"`)).Releases[0]
		equal(t, written, [3]string{r.Name, r.Image.Name(), r.Image.Path}, want)
		equal(t, written+", portable", r.Portable().Image.Path, "")
	}
}

func TestMistakesInImages(t *testing.T) {
	for written, want := range map[string]string{
		`"python:3.12"`:                                   "begins with docker://",
		`"docker://Python:3"`:                             "in lower case",
		`"oci:"`:                                          "a path must follow",
		`"oci:missing:v1"`:                                "/project/missing",
		`{image: "docker://app", arch: i386}`:             "amd64",
		`{image: "docker://app", kernel: k}`:              "one kernel",
		`{image: "docker://app", packages: [bc]}`:         "is a container image",
		`{image: debian/12, machine: {cpu: x86-64-v4}}`:   "x86-64-v",
		`{image: freebsd/5.1, machine: {cpu: x86-64-v2}}`: "only one CPU model",
	} {
		if _, err := parse(t.Context(), "/project/matrix.yaml", []byte(release(written)), anyHost{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", written, err, want)
		}
	}
}

func TestTheFilesCPUAppliesToAMD64(t *testing.T) {
	var models []string
	for _, r := range mustRead(t, release("debian/11, {image: debian/12, machine: {cpu: x86-64-v1}}, freebsd/5.1")+"\nmachine: {cpu: x86-64-v2}").Releases {
		models = append(models, r.CPU)
	}
	equal(t, "models", models, []string{"x86-64-v2", "x86-64-v1", ""})
}
