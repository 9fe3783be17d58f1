//go:build ignore

// This program fills a map and looks its keys up. ../versions-go.yaml builds it with several Go toolchains.
package main

import "fmt"

func main() {
	const keys = 50_000
	squares, sum := make(map[int]int, keys), 0
	for i := 0; i < keys; i++ {
		squares[i] = i * i
	}
	for i := 0; i < 10*keys; i++ {
		sum += squares[i]
	}
	fmt.Println(sum)
}
