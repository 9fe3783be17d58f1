package qemu

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"
)

var errHungUp = errors.New("QEMU's debugger has hung up")

// A debugger speaks as much of gdb's remote protocol as one breakpoint needs.
// The monitor has no command for that.
type debugger struct {
	conn    net.Conn
	replies chan string // closed when the connection ends
}

// debug attaches a debugger to a paused VM. QEMU connects to us, so that it opens no port.
func (vm *VM) debug(ctx context.Context) (*debugger, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	id := "gdb" + rand.Text()
	said, err := vm.human(ctx, fmt.Sprintf("chardev-add socket,id=%s,host=127.0.0.1,port=%d,nodelay=on", id,
		listener.Addr().(*net.TCPAddr).Port))
	if err == nil && said != "" {
		err = errors.New(said)
	}
	if err == nil {
		_, err = vm.human(ctx, "gdbserver chardev:"+id)
	}
	if err = errors.Join(err, listener.SetDeadline(time.Now().Add(monitorTimeout))); err != nil {
		return nil, err
	}
	conn, err := listener.Accept()
	if err != nil {
		return nil, err
	}
	d := &debugger{conn, make(chan string, 8)}
	go d.receive()
	return d, nil
}

// receive acknowledges nothing, since any byte would stop a running guest. QEMU does not wait for that.
func (d *debugger) receive() {
	defer close(d.replies)
	for packets := bufio.NewReader(d.conn); ; {
		packet, err := packets.ReadString('#')
		if err != nil {
			return
		}
		d.replies <- packet[strings.IndexByte(packet, '$')+1 : len(packet)-1]
	}
}

func (d *debugger) send(command string) error {
	var sum byte
	for _, c := range []byte(command) {
		sum += c
	}
	_, err := fmt.Fprintf(d.conn, "$%s#%02x", command, sum)
	return err
}

// ask sends commands one by one, and wants each to succeed or to end in a stop.
func (d *debugger) ask(ctx context.Context, commands ...string) error {
	for _, command := range commands {
		if err := d.send(command); err != nil {
			return err
		}
		var reply string
		if err := within(ctx, func() error { reply = <-d.replies; return nil }); err != nil {
			return err
		}
		if reply != "OK" && !strings.HasPrefix(reply, "T") {
			return fmt.Errorf("QEMU's debugger answers %q to %q", reply, command)
		}
	}
	return nil
}

// detach removes the breakpoints and lets a paused guest run on.
func (d *debugger) detach(ctx context.Context) error {
	defer d.conn.Close()
	return cmp.Or(d.send("D"), within(ctx, func() error {
		for reply := range d.replies {
			if reply == "OK" { // the others tell of the last stop
				return nil
			}
		}
		return errHungUp
	}))
}
