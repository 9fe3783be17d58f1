package symbols

import (
	"strconv"
	"strings"
)

// longestKernelFunction keeps the last function of a module from claiming what lies after it.
const longestKernelFunction = 64 << 10

// ReadKallsyms reads Linux's /proc/kallsyms, whose lines are such as
// "ffffffff81000000 T startup_64". It gives no sizes, but lists every function.
func ReadKallsyms(text string) *Table {
	var entries []entry
	ends := map[uint64]bool{}
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) < 3 {
			continue
		}
		address, err := strconv.ParseUint(fields[0], 16, 64)
		if err != nil || address == 0 { // kptr_restrict shows every address as 0
			continue
		}
		// What is not a function still ends the one before it.
		kind, name := fields[1], fields[2]
		if !strings.Contains("tTwW", kind) || name == "_etext" || name == "_einittext" {
			ends[address] = true
		}
		entries = append(entries,
			entry{name: name, start: address, exported: true, outdated: strings.HasSuffix(name, "_text_start")})
	}
	t := &Table{Full: true}
	for _, s := range merge(entries, longestKernelFunction) {
		if !ends[s.Start] {
			t.Symbols = append(t.Symbols, s)
		}
	}
	return t
}
