package plan

// A Pattern finds a number in what a workload's command prints, and makes a metric of it.
type Pattern struct {
	Name      Metric  `json:"name"`
	Pattern   string  `json:"pattern"` // a regular expression, whose group is the number
	Unit      string  `json:"unit,omitempty"`
	Higher    bool    `json:"higher_is_better,omitempty"`
	Threshold float64 `json:"threshold,omitempty"` // 0 for the workload's
}
