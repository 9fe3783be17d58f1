package qemu

import (
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/testkit"
)

// Stops through the monitor would nearly all land in the tenth of the loop that is slow to emulate.
func TestTicksFallEvenlyOnInstructions(t *testing.T) {
	if _, err := Version(); err != nil || runtime.GOOS+"/"+runtime.GOARCH != "linux/amd64" {
		t.Skip("needs QEMU, and a gcc that can link an i386 kernel")
	}
	ctx, kernel, up := t.Context(), filepath.Join(t.TempDir(), "kernel"), make(chan string, 1)
	testkit.Must(process.Output(ctx, "gcc", "-m32", "-nostdlib", "-static", "-Wl,-N,-Ttext=0x100000,--build-id=none", "-o", kernel, "testdata/ticking.s"))
	vm := testkit.Must(Start(ctx, Config{Engine: ICount, Disk: Disk{Path: kernel, Format: "raw"}, OnLine: func(line string) { up <- line },
		Machine: Machine{Arch: "i386", Board: "pc", CPU: "qemu32,-apic", NIC: "e1000", Memory: 16 << 20, Kernel: kernel}}))
	defer vm.Close()
	select {
	case <-up:
	case <-time.After(time.Minute):
		t.Fatal("the kernel does not start")
	}
	for range 2 { // a profile attaches once for each call
		const ticks = 100
		ticker := testkit.Must(vm.Tick(ctx, 8000))
		slow, last := 0, testkit.Must(vm.Instructions(ctx))
		for n := 0; n < ticks; {
			testkit.Must(ticker.Next(ctx, nil))
			r, now := testkit.Must(ticker.Registers(ctx)), testkit.Must(vm.Instructions(ctx))
			if r.IP >= ticker.handler || n > 0 && now-last > 250_000 {
				t.Fatalf("%d instructions after the last tick, the registers are %+v", now-last, r)
			}
			if now-last > 1000 { // or it is the last tick's place again
				n, slow = n+1, slow+int(r.BP)-1
			}
			last = now
		}
		if slow < 1 || slow > 30 {
			t.Errorf("%d of %d ticks fell on a tenth of the instructions", slow, ticks)
		}
		if err := ticker.Stop(ctx); err != nil {
			t.Fatal(err)
		}
		if status := testkit.Must(vm.monitor.status(ctx, "query-status")); status != "running" {
			t.Errorf("the guest is left %s", status)
		}
	}
}
