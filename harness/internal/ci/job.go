// Package ci holds what a job on GitHub or GitLab needs around a run: its base commit, and the runs before it.
// That keeps the workflows free of logic, and lets it be tested.
package ci

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/slowsince/slowsince/internal/fileio"
	"github.com/slowsince/slowsince/internal/process"
)

// A Job is what the CI system says of the current job. Outside one, it has only an ID.
type Job struct {
	// ID grows from one run of a workflow to the next, and stays the same when one is run again.
	ID     int64
	Commit string
	// Proposed is set for a pull request or a merge request. What such a job caches never reaches the main branch.
	Proposed bool
	// target is the commit that the change goes onto, and tip the change's last. Either may be "".
	target, tip string
}

// Current reads the job from the environment.
func Current() Job {
	var event struct {
		PullRequest struct{ Base, Head struct{ SHA string } } `json:"pull_request"`
		MergeGroup  struct {
			Base string `json:"base_sha"`
		} `json:"merge_group"`
		Before string
	}
	_ = fileio.ReadJSON(os.Getenv("GITHUB_EVENT_PATH"), &event) // other events may have other things under these names
	proposedOn := cmp.Or(event.PullRequest.Base.SHA, event.MergeGroup.Base,
		os.Getenv("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"), os.Getenv("CI_MERGE_REQUEST_DIFF_BASE_SHA"))
	job := Job{Commit: cmp.Or(os.Getenv("GITHUB_SHA"), os.Getenv("CI_COMMIT_SHA")), Proposed: proposedOn != "",
		target: cmp.Or(proposedOn, event.Before, os.Getenv("CI_COMMIT_BEFORE_SHA")), tip: event.PullRequest.Head.SHA}
	if strings.Trim(job.target, "0") == "" { // a new branch, or a schedule
		job.target = ""
	}
	job.ID, _ = strconv.ParseInt(cmp.Or(os.Getenv("GITHUB_RUN_ID"), os.Getenv("CI_PIPELINE_ID")), 10, 64)
	if job.ID == 0 {
		job.ID = time.Now().UnixMilli()
	}
	return job
}

// baseRef makes "base" a name that git understands. It lies outside refs/heads, so no branch is touched.
const baseRef = "refs/base"

// WithBase calls read while "base" names the commit that the checkout's change started from. A job without one
// is no error by itself, since not every matrix file uses the name.
func (j Job) WithBase(ctx context.Context, read func() error) error {
	base, noBase := j.base(ctx)
	if noBase == nil {
		_, noBase = git(ctx, "update-ref", baseRef, base)
	}
	if noBase == nil {
		defer func() { _, _ = git(context.WithoutCancel(ctx), "update-ref", "-d", baseRef) }() // the next job moves it
	}
	err := read()
	if err != nil && noBase != nil && strings.Contains(err.Error(), `"base"`) {
		return fmt.Errorf("%w\nThe job's base could not be found. Check out the whole history, "+
			"with \"fetch-depth: 0\" on GitHub or \"GIT_DEPTH: 0\" on GitLab", err)
	}
	return err
}

func (j Job) base(ctx context.Context) (string, error) {
	// GitHub checks out a pull request merged into its target, which may have moved on since the event.
	if merged, _ := git(ctx, "rev-parse", "--verify", "HEAD^2"); j.target == "" || j.tip != "" && merged == j.tip {
		return git(ctx, "rev-parse", "--verify", "HEAD^1")
	}
	base, err := git(ctx, "merge-base", "--end-of-options", j.target, "HEAD")
	if err != nil && !j.Proposed { // a forced push has dropped the commit before it
		return git(ctx, "rev-parse", "--verify", "HEAD^1")
	}
	return base, err
}

func git(ctx context.Context, args ...string) (string, error) {
	out, err := process.Output(ctx, "git", args...)
	return strings.TrimSpace(out), err
}

// Append adds text to the file that a variable such as GITHUB_OUTPUT names, if it is set.
func Append(variable, text string) error {
	if os.Getenv(variable) == "" {
		return nil
	}
	return fileio.Append(os.Getenv(variable), strings.NewReader(text))
}
