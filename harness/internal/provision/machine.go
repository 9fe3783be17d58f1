package provision

import (
	"context"
	"io"
)

// A Machine runs the programs of one image as root. It knows nothing of workloads.
//
// An error that is the machine's own fault is a *record.Failure, which may leave its Stage to the
// caller. One that wraps a *remote.StatusError is a command that ran and failed.
type Machine interface {
	// Inputs digests all that shapes the machine, for the keys of its snapshots.
	Inputs() string
	// Start starts the unchanged image, with the agent at agent.Path.
	Start(context.Context) error
	// Run runs a shell command and returns the little that it prints.
	Run(ctx context.Context, command string) (string, error)
	// Read runs a command whose stdout is binary and shows where it ends. read must take all of it.
	Read(ctx context.Context, command string, read func(io.Reader) error) error
	// Stream runs a command, copies its stdout to w, and returns the end of its stderr.
	Stream(ctx context.Context, command string, w io.Writer) (string, error)
	// Feed starts a shell with those arguments, whose stdin is what write writes. Files come in this way.
	Feed(ctx context.Context, arguments string, write func(io.Writer) error) error
	// Stop ends all that runs and discards all changes. The machine can then be started again.
	Stop()
}

// A snapshotter is a Machine that can keep its state in a folder.
type snapshotter interface {
	// Save leaves the machine running, unless the error is a *record.Failure.
	Save(ctx context.Context, dir string) error
	// Restore takes the place of Start.
	Restore(ctx context.Context, dir string) error
}

// A pauser is a Machine that can be kept from taking anything from one that is being measured.
type pauser interface {
	Pause(context.Context) error
	Resume(context.Context) error
}
