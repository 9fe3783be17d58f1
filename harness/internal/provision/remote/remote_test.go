package remote

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/testkit"
)

var keys = sync.OnceValue(func() [2]*rsa.PrivateKey {
	return [2]*rsa.PrivateKey{testkit.Must(rsa.GenerateKey(rand.Reader, 2048)), testkit.Must(rsa.GenerateKey(rand.Reader, 2048))}
})

func public(key *rsa.PrivateKey) []byte {
	return ssh.MarshalAuthorizedKey(testkit.Must(ssh.NewPublicKey(&key.PublicKey)))
}

func private(key *rsa.PrivateKey) []byte {
	return pem.EncodeToMemory(testkit.Must(ssh.MarshalPrivateKey(key, "")))
}

// An oldServer offers only what OpenSSH 3.6.1 has in common with our library,
// and like it knows no request but exec and subsystem.
type oldServer struct {
	address string
	login   image.Login
	frozen  atomic.Bool
}

func startOldServer(t *testing.T) *oldServer {
	user, host := keys()[0], keys()[1]
	config := &ssh.ServerConfig{
		ServerVersion: "SSH-1.99-OpenSSH_3.6.1p1",
		Config: ssh.Config{KeyExchanges: []string{ssh.InsecureKeyExchangeDHGEXSHA1, ssh.InsecureKeyExchangeDH1SHA1},
			Ciphers: []string{ssh.InsecureCipherAES128CBC, ssh.InsecureCipherTripleDESCBC}, MACs: []string{ssh.HMACSHA1, ssh.InsecureHMACSHA196}},
		PublicKeyAuthAlgorithms: []string{ssh.KeyAlgoRSA},
		PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			if !bytes.Equal(ssh.MarshalAuthorizedKey(key), public(user)) {
				return nil, errors.New("no")
			}
			return nil, nil
		},
	}
	config.AddHostKey(testkit.Must(ssh.NewSignerWithAlgorithms(testkit.Must(ssh.NewSignerFromKey(host)).(ssh.AlgorithmSigner), []string{ssh.KeyAlgoRSA})))
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	s := &oldServer{address: listener.Addr().String(), login: image.Login{User: "root", Key: private(user), HostKey: public(host), Legacy: true}}
	go func() {
		for first := true; ; first = false {
			tcp, err := listener.Accept()
			if err != nil {
				return
			} else if first { // as while a guest boots
				tcp.Close()
			} else {
				go s.serve(tcp, config)
			}
		}
	}()
	return s
}

func (s *oldServer) serve(tcp net.Conn, config *ssh.ServerConfig) {
	_, channels, requests, err := ssh.NewServerConn(tcp, config)
	if err != nil {
		return
	}
	go func() {
		for r := range requests {
			if !s.frozen.Load() {
				_ = r.Reply(false, nil)
			}
		}
	}()
	for c := range channels {
		if channel, requests, err := c.Accept(); err == nil {
			go serveSession(channel, requests)
		}
	}
}

func serveSession(channel ssh.Channel, requests <-chan *ssh.Request) {
	defer channel.Close()
	r := <-requests
	_ = r.Reply(true, nil)
	if r.Type == "subsystem" {
		_ = testkit.Must(sftp.NewServer(channel)).Serve()
		return
	}
	cmd := exec.Command(string(r.Payload[4:])) // anything but a bare name, which csh could mangle, fails
	cmd.Stdin, cmd.Stdout, cmd.Stderr = channel, channel, channel.Stderr()
	_ = cmd.Run()
	_, _ = channel.SendRequest("exit-status", false, make([]byte, 4))
}

func TestAnOldServer(t *testing.T) {
	s, ctx := startOldServer(t), t.Context()
	c := testkit.Must(Dial(ctx, Target{Address: s.address, Login: s.login, Shell: "/bin/sh", Watchdog: time.Minute}))
	defer c.Close()
	const text = "it's \"$HOME\" `id` !\n2>&1 \\"
	if got, err := c.Ask(ctx, "printf %s "+process.Quote(text)); got != text || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := c.Ask(ctx, "echo sorry >&2; false"); err == nil || err.Error() != "status 1: sorry" {
		t.Errorf("got %v", err)
	}
	var streamed, fetched bytes.Buffer
	if stderr, err := c.Stream(ctx, "echo out; echo err >&2", &streamed); streamed.String() != "out\n" || stderr != "err\n" || err != nil {
		t.Errorf("got %q, %q, %v", &streamed, stderr, err)
	}
	path, content := filepath.Join(t.TempDir(), "f"), bytes.Repeat([]byte("0123456789"), 50_000)
	if err := errors.Join(c.Put(ctx, path, bytes.NewReader(content)), c.Get(ctx, path, &fetched, 1<<20)); err != nil || !bytes.Equal(fetched.Bytes(), content) {
		t.Errorf("the file came back changed: %v", err)
	}
	if err := c.Get(ctx, path, io.Discard, 1000); err == nil {
		t.Error("a file over the limit was fetched")
	}
	if _, err := c.Ask(ctx, "yes $(seq 999) | head -c 22000000"); err == nil || !strings.Contains(err.Error(), "too long") {
		t.Errorf("a flood: %v", err)
	}
}

func TestRefusalsAreFinal(t *testing.T) {
	s := startOldServer(t)
	for want, change := range map[string]func(*image.Login){
		"no common algorithm": func(l *image.Login) { l.Legacy = false },
		"not the pinned one":  func(l *image.Login) { l.HostKey = public(keys()[0]) },
		"refuses the key":     func(l *image.Login) { l.Key = private(keys()[1]) },
		"passphrase":          func(l *image.Login) { l.Key = []byte("junk") },
	} {
		login := s.login
		change(&login)
		if _, err := Dial(t.Context(), Target{Address: s.address, Login: login, Shell: "/bin/sh", Watchdog: time.Minute}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAStartedServerThatTakesNoLogin(t *testing.T) {
	for want, serve := range map[string]func(net.Conn){
		"last attempt: ssh: handshake failed": func(tcp net.Conn) { tcp.Close() },
		"last attempt: no answer":             func(tcp net.Conn) { _, _ = io.Copy(io.Discard, tcp) },
	} {
		listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
		defer listener.Close()
		go func() {
			for tcp, err := listener.Accept(); err == nil; tcp, err = listener.Accept() {
				serve(tcp)
			}
		}()
		login := image.Login{User: "root", Key: private(keys()[0])}
		_, err := Dial(t.Context(), Target{Address: listener.Addr().String(), Login: login, Watchdog: time.Second, Started: true})
		if err == nil || !strings.Contains(err.Error(), "no login succeeded in 1s") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheWatchdog(t *testing.T) {
	s := startOldServer(t)
	c := testkit.Must(Dial(t.Context(), Target{Address: s.address, Login: s.login, Shell: "/bin/sh", Watchdog: time.Minute}))
	c.target.Watchdog = 50 * time.Millisecond
	s.frozen.Store(true)
	if _, err := c.Ask(t.Context(), "sleep 20"); err == nil || !strings.Contains(err.Error(), "has not answered") {
		t.Errorf("got %v", err)
	}
}
