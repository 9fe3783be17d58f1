package plan

// A Clock is what the guests' time is measured in.
type Clock string

// The clocks.
const (
	Instructions Clock = "instructions"
	Wall         Clock = "wall"
)

type clockTraits struct {
	name       string
	repeatable bool
	floor      Floor
}

var clocks = map[Clock]clockTraits{
	// 60 µs is about a timer tick's work, which a short command may or may not catch.
	Instructions: {name: "instruction clock", repeatable: true, floor: Floor{0.004, 60e-6}},
	Wall:         {name: "wall clock", floor: Floor{Share: 0.015}},
}

// A Floor is the noise that no number of samples removes: what differs between two
// boots of one image. docs/figures.md has the measurements.
type Floor struct {
	Share float64 // of the figure
	Fixed float64 // in the figure's unit
}

// At returns the share by which two boots may differ on a figure of that size, which is above 0.
func (f Floor) At(size float64) float64 { return f.Share + f.Fixed/size }

// Valid reports whether c is one of the clocks.
func (c Clock) Valid() bool { return clocks[c].name != "" }

// Name names the clock in a sentence.
func (c Clock) Name() string { return clocks[c].name }

// Repeatable reports whether the clock counts instructions. Such times do not
// depend on the host or its load, so guests may run side by side, and their times
// compare across runs. In exchange they say nothing of caches, disks or parallelism.
func (c Clock) Repeatable() bool { return clocks[c].repeatable }

// Floor returns the noise floor of a time in seconds.
func (c Clock) Floor() Floor { return clocks[c].floor }
