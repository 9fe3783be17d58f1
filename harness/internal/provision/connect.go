package provision

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/slowsince/slowsince/harness/internal/provision/remote"
)

// agentPort lies above the ports that Linux gives out by itself.
const agentPort = 65022

// token admits the host to the agent's shell. It is as secret as the key that it comes from.
func (g *Guest) token() string { return fmt.Sprintf("%.16x", sha256.Sum256(g.login.Key)) }

// serves reports whether the agent gives out shells. It does in the images that
// we build, which are known to have no firewall.
func (g *Guest) serves() bool { return g.image.Ready != "" }

func (g *Guest) target() remote.Target {
	return remote.Target{Address: g.vm.Address(), Login: g.login, Shell: g.shell(), Watchdog: g.provider.Watchdog,
		Started: g.image.Ready != ""} // start has waited for that line
}

// logIn connects over SSH.
func (g *Guest) logIn(ctx context.Context) error {
	return g.connect(ctx, "SSH login", func(ctx context.Context) (err error) {
		if g.conn, err = remote.Dial(ctx, g.target()); err == nil {
			g.login.HostKey = g.conn.HostKey
		}
		return err
	})
}

// reconnect connects to a guest that has been logged in to before.
func (g *Guest) reconnect(ctx context.Context) error {
	if !g.serves() {
		return g.logIn(ctx)
	}
	return g.connect(ctx, "connect to the agent", func(ctx context.Context) (err error) {
		if g.agentAddress == "" {
			if g.agentAddress, err = g.vm.Forward(ctx, agentPort); err != nil {
				return err
			}
		}
		if g.conn, err = remote.Attach(ctx, g.agentAddress, g.token(), g.target()); err != nil {
			g.conn, err = remote.Dial(ctx, g.target()) // a setup may have closed the port, or killed the agent
		}
		return err
	})
}

func (g *Guest) connect(ctx context.Context, stage string, dial func(context.Context) error) error {
	err := g.try(ctx, stage, func(ctx context.Context) error { return g.await(ctx, dial) })
	if err == nil && g.image.Tools != "" {
		err = g.ask(ctx, stage, "PATH="+g.image.Tools+":$PATH")
	}
	return err
}
