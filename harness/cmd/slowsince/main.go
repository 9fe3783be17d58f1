// Command slowsince finds the release since which a workload is slow, and why.
package main

import (
	"os"

	"github.com/slowsince/slowsince/harness/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr)) }
