// Planted does work whose cost the tests know.
//
//	planted serve SOCKET ROUNDS   answers requests; only checkQuota depends on ROUNDS
//	planted ask SOCKET
package main

import (
	"io"
	"log"
	"net"
	"os"
	"strconv"
)

var sink uint64

//go:noinline
func renderPage() {
	for i := range uint64(6_000_000) {
		sink = sink*31 + i
	}
}

//go:noinline
func checkQuota(rounds int) {
	for i := range uint64(rounds) {
		sink = sink*37 ^ i
	}
}

//go:noinline
func handle(c net.Conn, rounds int) {
	renderPage()
	checkQuota(rounds)
	c.Close()
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	switch args := os.Args[1:]; args[0] {
	case "serve":
		for listener := must(net.Listen("unix", args[1])); ; {
			handle(must(listener.Accept()), must(strconv.Atoi(args[2])))
		}
	case "ask":
		must(io.ReadAll(must(net.Dial("unix", args[1]))))
	}
}
