package source

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/secret"
)

// A gitCall is how to run the git program.
type gitCall struct {
	stdin  string
	env    []string
	config []string // NAME=VALUE, over the user's own
	remote string   // an address whose login git may quote
}

// passive keeps git from running the user's hooks, and from tidying a repository that is not ours.
var passive = []string{
	"core.hooksPath=" + os.DevNull, "core.fsmonitor=", "gc.auto=0", "maintenance.auto=false", "log.showSignature=false",
}

// run returns the lines that a command prints, or with -z its records.
func (c gitCall) run(ctx context.Context, args ...string) ([]string, error) {
	cmd := exec.Command("git", "--no-optional-locks")
	for _, setting := range slices.Concat(passive, c.config) {
		cmd.Args = append(cmd.Args, "-c", setting)
	}
	var stdout strings.Builder
	stderr := process.NewTail(maxLog)
	cmd.Args, cmd.Env = append(cmd.Args, args...), append(environment(), c.env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(c.stdin), &stdout, stderr
	switch err := process.Run(ctx, cmd); {
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("the program git is not installed")
	case err != nil && ctx.Err() == nil && stderr.String() != "":
		said := lastLines(secret.MaskLogin(stderr.String(), c.remote))
		return nil, errors.New("git says: " + strings.TrimPrefix(said, "fatal: "))
	case err != nil || stdout.Len() == 0:
		return nil, err
	}
	end := "\n"
	if slices.Contains(args, "-z") {
		end = "\x00"
	}
	return strings.Split(strings.TrimSuffix(stdout.String(), end), end), nil
}

// gitIn runs git in a work tree.
func gitIn(ctx context.Context, dir string, args ...string) ([]string, error) {
	return gitCall{}.run(ctx, append([]string{"-C", dir}, args...)...)
}

func (r Repo) git(ctx context.Context, args ...string) ([]string, error) {
	return r.gitWith(ctx, gitCall{}, args...)
}

func (r Repo) gitWith(ctx context.Context, c gitCall, args ...string) ([]string, error) {
	if c.remote = r.remote; c.remote != "" { // a copy in the cache does not store its address, for the login's sake
		c.config = append(slices.Clone(c.config), "remote.origin.url="+r.remote)
	}
	return c.run(ctx, append([]string{"--git-dir=" + r.gitDir}, args...)...)
}

// environment is ours, less what would turn git to the user's work tree, as it is set within a hook.
// Children cannot read the terminal, so nothing may prompt.
func environment() []string {
	local := []string{
		"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_PREFIX",
	}
	return append(slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(local, name)
	}), "GIT_TERMINAL_PROMPT=0", "SSH_ASKPASS_REQUIRE=force")
}
