// Package guest holds what runs inside a guest: the agent and the built-in workloads.
package guest

import (
	"embed"
	"io/fs"
)

//go:embed workloads/*.yaml
var workloads embed.FS

// Workloads returns the built-in workloads: NAME.yaml for each, in the form of
// one entry of a matrix file's workloads.
func Workloads() fs.FS {
	sub, _ := fs.Sub(workloads, "workloads") // fails only on an invalid name
	return sub
}
