package matrix

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

	"github.com/slowsince/slowsince/guest"
)

const (
	root       = "../../.."
	schemaFile = root + "/docs/matrix.schema.json"
)

var sections = map[string][]string{
	"metric": metricKeys,
	"":       topKeys, "samples": samplesKeys, "machine": machineKeys, "release": releaseKeys,
	"disk": imageSections["disk"], "git": gitKeys, "versions": versionsKeys,
	"workload": workloadKeys, "variant": variantKeys, "known": knownKeys,
}

func readText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

var (
	yamlBlock = regexp.MustCompile("(?ms)^```ya?ml[^\n]*\n(.*?)^```")
	// matrixKey tells a matrix file, or a part of one, from a CI system's file.
	matrixKey = regexp.MustCompile(`(?m)^(releases|workloads|variants|known|machine|samples|threshold|clock):`)
)

// published returns every matrix file that the project shows, by where it is.
func published(t *testing.T) map[string]string {
	t.Helper()
	glob := func(pattern string) []string {
		paths, _ := filepath.Glob(filepath.Join(root, pattern)) // fails only on a bad pattern
		return paths
	}
	files := map[string]string{"the starter": Starter}
	for _, path := range append(glob("examples/*.yaml"), glob("matrix.yaml")...) {
		files[path] = readText(t, path)
	}
	for _, path := range append(glob("docs/*.md"), glob("README.md")...) {
		for i, block := range yamlBlock.FindAllStringSubmatch(readText(t, path), -1) {
			if matrixKey.MatchString(block[1]) {
				files[fmt.Sprintf("%s, block %d", path, i+1)] = completed(block[1])
			}
		}
	}
	return files
}

// completed adds what a part of a file lacks, so that a page may show just the keys that it is about.
func completed(part string) string {
	for key, entry := range map[string]string{
		"releases:":  " [debian/bullseye, debian/bookworm, debian/trixie]\n",
		"workloads:": " [use: multi-uid-ls]\n",
	} {
		if !strings.Contains("\n"+part, "\n"+key) {
			part += key + entry
		}
	}
	return part
}

func schemaCheck(t *testing.T) func(text string) error {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile(schemaFile)
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) error {
		var tree any
		if err := yaml.Unmarshal([]byte(text), &tree); err != nil {
			t.Fatal(err)
		}
		data, err := json.Marshal(tree)
		if err == nil {
			tree, err = jsonschema.UnmarshalJSON(bytes.NewReader(data))
		}
		if err != nil {
			t.Fatal(err)
		}
		return schema.Validate(tree)
	}
}

// The host files that an example names are for its reader to build, so they need not be there.
func TestPublishedFilesAreValid(t *testing.T) {
	check := schemaCheck(t)
	for name, text := range published(t) {
		if p, err := parse(t.Context(), name, []byte(text), anyHost{}); err != nil {
			t.Error(err)
		} else if warnings := Warnings(p); len(warnings) > 0 {
			t.Errorf("%s: %q", name, warnings)
		} else if err := check(text); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestSchemaJudgesAsTheParserDoes(t *testing.T) {
	check := schemaCheck(t)
	if err := check(everyKey); err != nil {
		t.Error(err)
	}
	for _, c := range mistakes {
		if c.shape && check(c.text) == nil {
			t.Errorf("the schema accepts:\n%s", c.text)
		}
	}
}

func TestSchemaAndManualHaveEveryKey(t *testing.T) {
	type object struct {
		Properties map[string]struct{ Enum []string }
	}
	var schema struct {
		object
		Defs map[string]object `json:"$defs"`
	}
	if err := json.Unmarshal([]byte(readText(t, schemaFile)), &schema); err != nil {
		t.Fatal(err)
	}
	schema.Defs[""] = schema.object
	manual := readText(t, root+"/docs/matrix-file.md")
	for name, keys := range sections {
		equal(t, "the schema's keys of "+name, slices.Sorted(maps.Keys(schema.Defs[name].Properties)), slices.Sorted(slices.Values(keys)))
		for _, key := range keys {
			if !strings.Contains(manual, "`"+key+"`") {
				t.Errorf("the manual lacks the key %s", key)
			}
		}
	}
	var files []string
	for _, name := range schema.Defs["workload"].Properties["use"].Enum {
		files = append(files, name+".yaml")
		mustRead(t, workload("use: "+name))
	}
	builtIn, _ := fs.Glob(guest.Workloads(), "*.yaml")
	equal(t, "the schema's built-in workloads", files, builtIn)
}
