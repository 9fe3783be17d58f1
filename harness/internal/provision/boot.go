package provision

import (
	"bytes"
	"context"
	"crypto/rand"
	_ "embed" // for the script
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/slowsince/slowsince/guest"
	"github.com/slowsince/slowsince/harness/internal/provision/agent"
	"github.com/slowsince/slowsince/harness/internal/provision/remote"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/qemu"
)

const maxBootFile = 512 << 20

//go:embed quiet.sh
var quietScript string

func (g *Guest) agent() ([]byte, error) {
	spec := g.recipe.Image
	return guest.Agent(spec.OS(), spec.Arch)
}

// boot starts the unchanged image and gives it the agent.
func (g *Guest) boot(ctx context.Context) error {
	g.progress("boot")
	program, err := g.agent()
	if err != nil {
		return err
	}
	if g.overlay, err = qemu.NewOverlay(ctx, g.provider.Cache.Dir(), g.image.Disk); err != nil {
		return g.provider.Cache.Explain(err)
	}
	if err := g.start(ctx, qemu.Config{Machine: g.machine}); err != nil {
		return err
	}
	err = g.try(ctx, "push the agent", func(ctx context.Context) error {
		makeDir := "mkdir -p " + guestDir
		if g.login.User != "root" { // SFTP works as the login user
			makeDir += " && chown " + process.Quote(g.login.User) + " " + guestDir
		}
		_, err := g.conn.Ask(ctx, makeDir)
		if err == nil {
			err = g.conn.Put(ctx, agentPath, bytes.NewReader(program))
		}
		if err == nil {
			_, err = g.conn.Ask(ctx, "chmod 755 "+agentPath)
		}
		return err
	})
	if err != nil {
		return err
	}
	return g.afterBoot(ctx)
}

func (g *Guest) afterBoot(ctx context.Context) error {
	g.idles = true
	if g.serves() {
		if err := g.ask(ctx, "start the agent", fmt.Sprintf("%s serve %d %s %s", agentPath, agentPort, g.token(), g.shell())); err != nil {
			return err
		}
	}
	if g.engine != qemu.ICount && g.image.WallSetup != "" {
		if err := g.ask(ctx, "set the clock up", g.image.WallSetup); err != nil {
			return err
		}
	}
	if err := g.checkClock(ctx); err != nil {
		return err
	}
	if err := g.putScript(ctx, "quiet", quietScript); err != nil {
		return err
	}
	// A kernel goes on starting up behind sshd: Linux 6.12 tests its ciphers for
	// most of a second, and a command timed meanwhile takes up to twice as long.
	if quiet, err := g.awaitQuiet(ctx, 300); err != nil {
		return err
	} else if !quiet {
		g.provider.Warn(g.recipe.Unit.Release + " stays busy after booting, which will add to its times")
	}
	return g.trySpinner(ctx)
}

// trySpinner has the agent count idle time only if its spinner leaves a busy
// command the CPU. What it took would be reported as sleep.
func (g *Guest) trySpinner(ctx context.Context) error {
	const most = 0.01 // its fair share is 0.3%
	if !g.provider.Clock.Repeatable() || g.recipe.Image.OS() != image.OSLinux {
		return nil
	}
	// With autogroup, as on trixie, the spinner's session would get as much CPU as the command's.
	if err := g.ask(ctx, "set the scheduler up", "f=/proc/sys/kernel/sched_autogroup_enabled; [ ! -f $f ] || echo 0 >$f"); err != nil {
		return err
	}
	g.idles = false
	o, err := g.runQuiet(ctx)
	g.idles = err != nil || o.Idle == nil || *o.Idle > most*o.Real
	return err
}

func (g *Guest) runQuiet(ctx context.Context) (agent.Result, error) {
	j := job{stage: "wait for quiet", script: "quiet", timed: true, limit: time.Minute, env: g.withTools(g.releaseEnv())}
	o, err := g.run(ctx, j)
	if err == nil {
		err = g.demand(j, o)
	}
	return o, err
}

// awaitQuiet tries a short loop until it gets the CPU to itself, and reports whether it did.
func (g *Guest) awaitQuiet(ctx context.Context, tries int) (bool, error) {
	const enough = 0.95
	for range tries {
		if o, err := g.runQuiet(ctx); err != nil || o.User+o.Sys >= enough*o.Real {
			return true, err
		}
	}
	return false, nil
}

// ask runs a command of ours, whose failure is the guest's.
func (g *Guest) ask(ctx context.Context, stage, command string) error {
	return g.try(ctx, stage, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeoutCause(ctx, bootLimit, fmt.Errorf("it did not end in %v", bootLimit))
		defer cancel()
		_, err := g.conn.Ask(ctx, command)
		return err
	})
}

// reboot lets the guest shut down, which ends QEMU, and starts a new QEMU on
// the same overlay.
func (g *Guest) reboot(ctx context.Context) error {
	g.progress("reboot")
	c := qemu.Config{Machine: g.machine}
	if g.image.GuestKernel != "" {
		for _, path := range []string{g.image.GuestKernel, g.image.GuestInitrd} {
			f, err := g.fetchBootFile(ctx, path)
			if err != nil {
				return err
			}
			defer f.Close()
			c.BootFiles = append(c.BootFiles, f)
		}
	}
	err := g.try(ctx, "shut down", func(ctx context.Context) error {
		_, err := g.conn.Ask(ctx, g.image.Reboot)
		if _, refused := errors.AsType[*remote.StatusError](err); refused {
			return err
		}
		// A broken connection is what we expect.
		err = g.await(ctx, func(ctx context.Context) error { <-ctx.Done(); return nil })
		if errors.Is(context.Cause(ctx), qemu.ErrGuestExit) {
			return nil
		}
		return errors.Join(err, errors.New("the guest did not reboot"))
	})
	if err != nil {
		return err
	}
	g.powerOff()
	if err := g.start(ctx, c); err != nil {
		return err
	}
	return g.afterBoot(ctx)
}

func (g *Guest) fetchBootFile(ctx context.Context, path string) (*os.File, error) {
	f, err := qemu.Scratch(g.provider.Cache.Dir())
	if err != nil {
		return nil, err
	}
	if err := g.Get(ctx, path, f, maxBootFile); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// checkClock refuses a guest whose clock would give wrong results.
func (g *Guest) checkClock(ctx context.Context) error {
	read := func(ctx context.Context) (agent.Reading, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, g.provider.Watchdog, errors.New("the guest's timer does not tick"))
		defer cancel()
		sent := time.Now()
		output, err := g.conn.Ask(ctx, agentPath+" clock "+rand.Text())
		if err != nil {
			return agent.Reading{}, err
		}
		r, err := agent.ParseReading(output)
		r.Sent, r.Received = sent, time.Now()
		return r, err
	}
	return g.try(ctx, "clock check", func(ctx context.Context) error {
		first, err := read(ctx)
		if err != nil {
			return err
		}
		if g.engine == qemu.ICount {
			return first.CheckInstructions()
		}
		time.Sleep(time.Second)
		second, err := read(ctx)
		if err != nil {
			return err
		}
		return agent.CheckWall(first, second)
	})
}
