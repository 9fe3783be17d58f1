package plan

// A Clock is what the guests' time is measured in. All that differs between the
// two is in this file.
type Clock string

// The clocks.
const (
	Instructions Clock = "instructions"
	Wall         Clock = "wall"
)

type clockTraits struct {
	name       string
	repeatable bool
	// The noise floor is what differs between two boots of one image, however
	// often each repeats the command. docs/figures.md has the measurements.
	floor      float64 // a share of the time
	floorFixed float64 // seconds: about a timer tick's work, which a short command may or may not catch
}

var clocks = map[Clock]clockTraits{
	Instructions: {name: "instruction clock", repeatable: true, floor: 0.004, floorFixed: 60e-6},
	Wall:         {name: "wall clock", floor: 0.015},
}

// Valid reports whether c is one of the clocks.
func (c Clock) Valid() bool { return clocks[c].name != "" }

// Name names the clock in a sentence.
func (c Clock) Name() string { return clocks[c].name }

// Repeatable reports whether the clock counts instructions. Such times do not
// depend on the host or its load, so guests may run side by side, and their times
// compare across runs. In exchange they say nothing of caches, disks or parallelism.
func (c Clock) Repeatable() bool { return clocks[c].repeatable }

// NoiseFloor returns the share by which two boots may differ on a command of
// that many seconds.
func (c Clock) NoiseFloor(seconds float64) float64 {
	return clocks[c].floor + clocks[c].floorFixed/seconds
}
