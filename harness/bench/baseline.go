//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/slowsince/slowsince/guest"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision"
	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/qemu"
)

// byHand boots each release in plain QEMU, sets the workload up over ssh and
// runs hyperfine with its defaults. It has every advantage that is fair: our
// trimmed images and our quick setup, one ssh connection made the moment that
// sshd is up, no shutdown, and no charge for getting hyperfine into the guest.
func byHand(ctx context.Context, l *provision.Provider, recipes []plan.Recipe, engine qemu.Engine) (trial, error) {
	t := trial{stages: map[string]time.Duration{}}
	for _, r := range recipes {
		u := r.Unit
		fmt.Fprintln(os.Stderr, "by hand:", u.Label())
		if err := t.measure(ctx, l, r, engine); err != nil {
			return t, fmt.Errorf("%s: %w", u.Label(), err)
		}
	}
	return t, nil
}

func (t *trial) charge(stage string, since time.Time) {
	t.stages[stage] += time.Since(since)
	t.took += time.Since(since)
}

func (t *trial) measure(ctx context.Context, l *provision.Provider, r plan.Recipe, engine qemu.Engine) error {
	img, err := l.Image(ctx, r)
	if err != nil {
		return err
	}
	overlay, err := qemu.NewOverlay(ctx, l.Cache.Dir(), img.Disk)
	if err != nil {
		return err
	}
	defer overlay.Close()
	dir, err := os.MkdirTemp("", "slowsince-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "key"), img.Login.Key, 0o600); err != nil {
		return err
	}
	m := img.Machine
	m.Memory, m.CPUs = r.Memory, r.CPUs

	started := time.Now()
	booting, ready := context.WithCancel(context.Background())
	defer ready()
	vm, err := qemu.Start(ctx, qemu.Config{Machine: m, Engine: engine, Disk: img.Disk, Overlay: overlay,
		OnLine: func(line string) {
			if strings.Contains(line, img.Ready) {
				ready()
			}
		}})
	if err != nil {
		return err
	}
	defer vm.Close()
	ctx, cancel := vm.While(ctx)
	defer cancel()
	select {
	case <-booting.Done():
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	s := session{dir: dir, address: vm.Address()}
	master, err := s.open(ctx)
	if err != nil {
		return err
	}
	defer master.Kill()
	t.charge("boot", started)
	return t.work(ctx, s, r)
}

func (t *trial) work(ctx context.Context, s session, r plan.Recipe) error {
	w, u := r.Workload, r.Unit
	agent, err := guest.Agent(r.Image.OS(), r.Image.Arch)
	if err != nil {
		return err
	}
	if _, err := s.run(ctx, "mkdir /kit; cat > /kit/agent; chmod +x /kit/agent", string(agent)); err != nil {
		return err
	}
	files, err := hyperfineFiles()
	if err != nil {
		return err
	}
	for name, data := range files {
		if _, err := s.run(ctx, fmt.Sprintf("cat > /kit/%s; chmod +x /kit/%[1]s", name), data); err != nil {
			return err
		}
	}

	started := time.Now()
	env := "export SLOWSINCE_AGENT=/kit/agent SLOWSINCE_OS=" + r.Image.OS()
	for name, value := range u.Params {
		env += " " + name + "=" + process.Quote(value.Text)
	}
	if _, err := s.run(ctx, "sh -e", env+"\n"+w.Setup); err != nil {
		return err
	}
	t.charge("set up", started)

	started = time.Now()
	exported, err := s.run(ctx, "sh -e", fmt.Sprintf("%s\n/kit/ld-linux* --library-path /kit /kit/hyperfine "+
		"--export-json /kit/out %s %s >&2; cat /kit/out",
		env, process.Quote(w.Run), process.Quote(w.Control)))
	if err != nil {
		return err
	}
	t.charge("hyperfine", started)
	var out struct{ Results [2]struct{ Times []float64 } }
	err = json.Unmarshal([]byte(exported), &out)
	t.samples = append(t.samples, out.Results[0].Times)
	return err
}

// hyperfineFiles returns the host's hyperfine and its libraries by name.
// Debian has none for bullseye, and the images must stay the same.
var hyperfineFiles = sync.OnceValues(func() (map[string]string, error) {
	program, err := exec.LookPath("hyperfine")
	if err != nil {
		return nil, err
	}
	libraries, err := process.Output(context.Background(), "ldd", program)
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, path := range append(regexp.MustCompile(`/\S+`).FindAllString(libraries, -1), program) {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		files[filepath.Base(path)] = string(data)
	}
	return files, nil
})

// A session is the host's ssh, sharing one connection.
type session struct{ dir, address string }

func (s session) command(args ...string) *exec.Cmd {
	host, port, _ := net.SplitHostPort(s.address)
	return exec.Command("ssh",
		append([]string{"-F", "none", "-i", filepath.Join(s.dir, "key"), "-S", filepath.Join(s.dir, "socket"),
			"-o", "BatchMode=yes", "-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null",
			"-o", "KexAlgorithms=curve25519-sha256", "-p", port, "root@" + host}, args...)...)
}

// open tries again at once, since sshd goes to the background before it listens.
func (s session) open(ctx context.Context) (*process.Process, error) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		master, err := process.Start(s.command("-M", "-N"))
		if err != nil {
			return nil, err
		}
		alive, ended := context.WithDeadline(ctx, deadline)
		go func() { _ = master.Wait(); ended() }()
		for ; alive.Err() == nil; time.Sleep(10 * time.Millisecond) {
			if _, err := os.Stat(filepath.Join(s.dir, "socket")); err == nil {
				return master, nil
			}
		}
		if master.Kill(); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	return nil, fmt.Errorf("ssh does not connect to %s", s.address)
}

func (s session) run(ctx context.Context, command, stdin string) (string, error) {
	cmd := s.command(command)
	cmd.Stdin = strings.NewReader(stdin)
	return process.Capture(ctx, cmd)
}
