package record

// Work is what a call shows, beside its output, of whether it did all of its work.
// The samples of older releases have none.
type Work struct {
	// Exits are the programs within the command that ended with a status other than 0, each once.
	Exits []Exit `json:"exits,omitempty"`
	// ExitsUnknown is set if the guest could not tell them.
	ExitsUnknown bool `json:"exits_unknown,omitempty"`

	// Late is the CPU time, in seconds, that the processes which the command left took after its end.
	// They are watched until they sleep, but only briefly. Busy is set if they were then still at work.
	Late float64 `json:"late,omitempty"`
	Busy bool    `json:"busy,omitempty"`
	// Left names the first few that then had to be killed.
	Left []string `json:"left,omitempty"`

	// Ready is the mean number of threads that wanted a CPU meanwhile, the agent's included, or 0 if that is
	// not known. In a container they are those of the whole host.
	Ready float64 `json:"ready,omitempty"`
}

// An Exit is how one program ended.
type Exit struct {
	Name   string `json:"name"`
	Status int    `json:"status"` // 128 plus the signal, if one ended it
}

// CPU returns the CPU time of the command and of all that worked for it meanwhile.
func (s Sample) CPU() float64 { return s.User + s.Sys + s.ServerCPU }
