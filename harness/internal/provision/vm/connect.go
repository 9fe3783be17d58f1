package vm

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/slowsince/slowsince/harness/internal/provision/remote"
)

// agentPort lies above the ports that Linux gives out by itself.
const agentPort = 65022

// token admits the host to the agent's shell. It is as secret as the key that it comes from.
func (m *Machine) token() string { return fmt.Sprintf("%.16x", sha256.Sum256(m.login.Key)) }

// serves reports whether the agent gives out shells. It does in the images that
// we build, which are known to have no firewall.
func (m *Machine) serves() bool { return m.Image.Ready != "" }

func (m *Machine) target() remote.Target {
	return remote.Target{Address: m.vm.Address(), Login: m.login, Shell: m.shell(), Watchdog: m.Watchdog,
		Started: m.Image.Ready != ""} // powerOn has waited for that line
}

// logIn connects over SSH.
func (m *Machine) logIn(ctx context.Context) error {
	return m.connect(ctx, "SSH login", func(ctx context.Context) (err error) {
		if m.conn, err = remote.Dial(ctx, m.target()); err == nil {
			m.login.HostKey = m.conn.HostKey
		}
		return err
	})
}

// reconnect connects to a guest that has been logged in to before.
func (m *Machine) reconnect(ctx context.Context) error {
	if !m.serves() {
		return m.logIn(ctx)
	}
	return m.connect(ctx, "connect to the agent", func(ctx context.Context) (err error) {
		if m.agentAddress == "" {
			if m.agentAddress, err = m.vm.Forward(ctx, agentPort); err != nil {
				return err
			}
		}
		if m.conn, err = remote.Attach(ctx, m.agentAddress, m.token(), m.target()); err != nil {
			m.conn, err = remote.Dial(ctx, m.target()) // a setup may have closed the port, or killed the agent
		}
		return err
	})
}

func (m *Machine) connect(ctx context.Context, stage string, dial func(context.Context) error) error {
	err := m.wait(ctx, stage, dial)
	if err == nil && m.Image.Tools != "" {
		err = m.ask(ctx, stage, "PATH="+m.Image.Tools+":$PATH")
	}
	return err
}
