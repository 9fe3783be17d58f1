package guest

import (
	"embed"
	"fmt"
)

// The agents are committed, so that installing needs no C compiler.
// agent/build.sh makes them.
//
//go:embed agent/bin/*
var agents embed.FS

// Agent returns the agent for a system (linux or freebsd) and an architecture.
func Agent(system, arch string) ([]byte, error) {
	if system == "freebsd" {
		arch = "i386" // the amd64 kernels run it too, by COMPAT_FREEBSD32
	}
	program, err := agents.ReadFile("agent/bin/" + system + "-" + arch)
	if err != nil {
		return nil, fmt.Errorf("there is no agent for %s/%s", system, arch)
	}
	return program, nil
}
