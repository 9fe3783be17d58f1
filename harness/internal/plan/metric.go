package plan

// A Metric is the figure of a sample that a verdict is about.
type Metric string

// The metrics.
const (
	Time   Metric = "time"
	Memory Metric = "memory"
)
