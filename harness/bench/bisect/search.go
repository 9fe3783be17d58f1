package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// handScript is what a careful person would write. It times both ends, and calls
// a commit bad if it is nearer to the slow one. It takes the median, and runs the
// program without a shell; otherwise hyperfine has its defaults.
const handScript = `
cat > .git/median <<'END'
` + build + ` && hyperfine -N --style none --export-csv .git/times.csv ./app >&2 && awk -F, 'NR == 2 { print $4 }' .git/times.csv
END
git checkout --quiet good; good=$(sh .git/median)
git checkout --quiet main; bad=$(sh .git/median)
git bisect start main good >&2
git bisect run sh -c "t=\$(sh .git/median) || exit 125; awk \"BEGIN { exit \$t > ($good + $bad) / 2 }\"" >&2
git rev-parse refs/bisect/bad
git bisect reset >&2
`

func byHand(ctx context.Context, dir string) (string, error) {
	return output(ctx, dir, "sh", "-ec", handScript)
}

func byTool(ctx context.Context, dir, binary string) (string, error) {
	matrix := fmt.Sprintf(`threshold: %g%%
releases: [{image: debian/bookworm, git: {range: good..main, build: %q}, files: {/usr/local/bin/app: app}}]
workloads: [{name: app, run: app}]
`, min(*step/2, 5), build)
	if err := os.WriteFile(filepath.Join(dir, "matrix.yaml"), []byte(matrix), 0o600); err != nil {
		return "", err
	}
	out, err := output(ctx, dir, binary, "bisect", "--json")
	var result verdict.Result
	if json.Unmarshal([]byte(out), &result) != nil {
		return "", err
	}
	if b := result.Bracket; b != nil && b.Commits == 1 {
		return b.Commit, nil
	}
	return "", nil
}
