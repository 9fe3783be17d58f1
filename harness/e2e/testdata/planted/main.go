// Planted does work whose cost the tests know.
//
//	planted serve SOCKET ROUNDS   answers requests; only checkQuota depends on ROUNDS
//	planted ask SOCKET
//	planted loop NAME ROUNDS      runs one of the loops below
package main

import (
	"io"
	"log"
	"net"
	"os"
	"strconv"
)

var (
	sink     uint64
	buckets  uint64 = 999983
	from, to [1024]uint64
)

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

func repeatMove(to, from *[1024]uint64, bytes int)

var loops = map[string]func(round uint64){
	"multiply": func(round uint64) {
		for i := range uint64(1000) {
			sink += (round<<40 + i) % 999983 // which the compiler turns into multiplications
		}
	},
	"divide": func(round uint64) {
		for i, n := uint64(0), buckets|1; i < 1000; i++ {
			sink += (round<<40 + i) % n
		}
	},
	"words": func(round uint64) {
		for i := range from {
			to[i] = from[i] + round
		}
	},
	"bytes": func(uint64) { repeatMove(&to, &from, 8*len(from)) },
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
	case "loop":
		for round := range must(strconv.Atoi(args[2])) {
			loops[args[1]](uint64(round))
		}
	}
}
