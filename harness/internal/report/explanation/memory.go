package explanation

import (
	"cmp"
	"fmt"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
)

func (e writer) memorySection() section {
	s := e.newSection("Where the memory went", evidence.OfMemory)
	table := e.newTable("peak memory", true, number("difference"))
	row := func(label string, kib [2]int64) {
		var sizes [2]string
		for i := range sizes {
			if sizes[i] = "not seen"; kib[i] > 0 {
				sizes[i] = phrase.Size(kib[i])
			}
		}
		difference := signed(kib[1]-kib[0], phrase.Size)
		if kib[0] == 0 || kib[1] == 0 { // it may have been too brief to be seen
			difference = ""
		}
		table.Add(label, sizes[0], sizes[1], difference)
	}
	a, b := e.Usage[0], e.Usage[1]
	if a.LargestRSS+b.LargestRSS > 0 {
		row("the command as a whole", [2]int64{a.MaxRSS, b.MaxRSS})
	}
	row("the command's largest process", [2]int64{largest(a), largest(b)})
	if a.ServerRSS+b.ServerRSS > 0 {
		row("all servers", [2]int64{a.ServerRSS, b.ServerRSS})
	}
	for _, p := range e.Processes {
		row(processName(p), p.Peaks)
	}
	s.figures = doc.Doc{table}
	if len(e.Processes) > 0 {
		s.note("The rows by name are from looks at the guest during one more call. " +
			"They can miss a process's last milliseconds, or all of a brief one.")
	}
	if sentence := e.memorySentence(); sentence != "" {
		s.say(true, sentence)
	} else if e.Comparison.Change.Moved() {
		s.conclude("No process was seen to hold half of the difference.")
	}
	return s
}

func largest(u evidence.Usage) int64 { return cmp.Or(u.LargestRSS, u.MaxRSS) }

func processName(p evidence.Process) string {
	if p.Server {
		return p.Name + " (a server)"
	}
	return p.Name
}

// memorySentence names the process that holds half of the step or more, if one does.
func (e writer) memorySentence() string {
	less, more := e.Sides()
	step := e.Usage[more].Memory() - e.Usage[less].Memory()
	for _, p := range e.Processes {
		switch {
		case step == 0 || 2*(p.Peaks[more]-p.Peaks[less]) < step:
		case !p.Server && 2*(p.Peaks[more]-largest(e.Usage[less])) < step: // it may only have replaced another
		case p.Peaks[less] == 0:
			return fmt.Sprintf("The process that holds the difference is %s, with %s on %s.",
				processName(p), phrase.Size(p.Peaks[more]), e.names()[more])
		default:
			return fmt.Sprintf("The process that %s is %s, from %s to %s.",
				[2]string{"shrank", "grew"}[more], processName(p), phrase.Size(p.Peaks[0]), phrase.Size(p.Peaks[1]))
		}
	}
	if others := func(u evidence.Usage) int64 { return u.MaxRSS - largest(u) }; step > 0 &&
		2*(others(e.Usage[more])-others(e.Usage[less])) >= step {
		return fmt.Sprintf("The difference lies in several processes that run at once on %s, "+
			"of which the largest needs %s.",
			e.names()[more], phrase.Size(largest(e.Usage[more])))
	}
	return ""
}
