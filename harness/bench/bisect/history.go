package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/slowsince/slowsince/harness/internal/source/gittest"
)

const (
	build = "cc -O2 -o app app.c"
	// turns makes the program run for about 10 ms, which hyperfine can time well.
	turns = 5_000_000
)

// program is C whose many functions are there to make the build take its time.
func program(functions int) string {
	var c strings.Builder
	c.WriteString("#include <stdio.h>\n#include \"config.h\"\n")
	for i := range functions {
		fmt.Fprintf(&c, "unsigned f%d(unsigned *v, int n) { unsigned s = %[1]d; for (int i = 0; i < n; "+
			"i++) for (int j = 0; j < i; j++) s += v[i] %% %d ? v[j] >> 3 : s * v[j]; return s; }\n", i, i+3)
	}
	c.WriteString(`const char version[] = VERSION;
int main(int argc, char **argv) {
	unsigned x = argc;
	for (long i = 0; i < TURNS; i++) { x ^= x << 13; x ^= x >> 17; x ^= x << 5; }
	return x == 0 || puts("done") < 0;
}
`)
	return c.String()
}

// config differs in every commit, so that no two give the same program.
func config(turns int) string {
	return fmt.Sprintf("#define VERSION %q\n#define TURNS %d\n", rand.Text(), turns)
}

// calibrate returns how many functions make a build take the time asked for, and what it then takes.
func calibrate(ctx context.Context, dir string) (functions int, took time.Duration, err error) {
	functions = 100
	for round := range 3 {
		if round > 0 {
			functions = max(int(float64(functions)*buildTime.Seconds()/took.Seconds()), 1)
		}
		for name, text := range map[string]string{"app.c": program(functions), "config.h": config(turns)} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				return 0, 0, err
			}
		}
		started := time.Now()
		if _, err := output(ctx, dir, "sh", "-c", build); err != nil {
			return 0, 0, err
		}
		took = time.Since(started)
	}
	return functions, took, nil
}

// generate makes a history that no cache has seen, and returns the hash of its culprit.
func generate(ctx context.Context, dir string, functions, culprit int) (string, error) {
	h := &gittest.History{}
	h.Tag("good", h.Next("Start", map[string]string{"app.c": program(functions), "config.h": config(turns)}))
	for i := 1; i < *commits; i++ {
		n := turns
		if i >= culprit {
			n = int(turns * (1 + *step/100))
		}
		h.Next(fmt.Sprint("Change ", i), map[string]string{"config.h": config(n)})
	}
	if err := h.Write(dir); err != nil {
		return "", err
	}
	return output(ctx, dir, "git", "rev-parse", fmt.Sprint("main~", *commits-1-culprit))
}
