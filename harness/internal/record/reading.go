package record

// A Reading is a number that a command reported of itself, such as a benchmark's ns/op.
type Reading struct {
	Value  float64 `json:"value"` // zero or more
	Unit   string  `json:"unit,omitempty"`
	Higher bool    `json:"higher_is_better,omitempty"`
	// Exact marks a count, such as allocs/op, which depends on no clock and needs no noise floor.
	Exact     bool    `json:"exact,omitempty"`
	Threshold float64 `json:"threshold,omitempty"` // 0 for the workload's
	// Suite is the known format that it was read from, such as "go", or "" if a pattern found it.
	Suite string `json:"suite,omitempty"`
}
