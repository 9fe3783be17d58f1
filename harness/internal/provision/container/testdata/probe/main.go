// Probe does one thing inside a container, and prints how that went.
package main

import (
	"fmt"
	"net"
	"os"
	"runtime"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

func main() {
	switch args := os.Args[2:]; os.Args[1] {
	case "dial":
		_, err := net.DialTimeout(args[0], args[1], 5*time.Second)
		fmt.Println(err == nil)
	case "echo": // between two sockets of its own
		listener, err := net.Listen("tcp", "127.0.0.1:80")
		if err == nil {
			_, err = net.Dial("tcp", listener.Addr().String())
		}
		fmt.Println(err == nil)
	case "fill": // that many megabytes, and keep them for that many seconds
		megabytes, _ := strconv.Atoi(args[0])
		seconds, _ := strconv.Atoi(args[1])
		data := make([]byte, megabytes<<20)
		for i := 0; i < len(data); i += 4096 {
			data[i] = 1
		}
		time.Sleep(time.Duration(seconds) * time.Second)
		runtime.KeepAlive(data)
	case "call": // a system call with numbers for arguments
		var n [4]uintptr
		for i, arg := range args {
			value, _ := strconv.Atoi(arg)
			n[i] = uintptr(value)
		}
		_, _, errno := unix.Syscall6(n[0], n[1], n[2], n[3], 0, 0, 0)
		fmt.Println(unix.ErrnoName(errno))
	}
}
