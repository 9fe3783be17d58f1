package agent

import (
	"fmt"
	"math"
	"time"
)

// tolerance allows for the timer interrupts that a spin cannot avoid. The
// miscalibrations that have been seen are factors of 2 and 4.
const tolerance = 0.03

// A Reading is the agent's look at the guest's clock. Times are seconds.
type Reading struct {
	Instructions int64   // the length of a loop
	Spin         float64 // what the loop took
	Asked, Slept float64 // a nap, and what it took
	Now          float64

	// Sent and Received enclose the reading on the host's clock.
	Sent, Received time.Time
}

// ParseReading reads the output of "agent clock", and refuses a clock that is
// wrong under any engine.
func ParseReading(output string) (Reading, error) {
	l := parse(output, "clock")
	r := Reading{Instructions: l.count("instructions"), Spin: l.seconds("spin", maxSeconds),
		Asked: l.seconds("asked", maxSeconds), Slept: l.seconds("slept", maxSeconds), Now: l.seconds("now", 1<<32)}
	switch {
	case l.err != nil:
		return r, l.err
	case r.Spin == 0 || r.Slept == 0:
		return r, fmt.Errorf("the guest's clock stands still, or is too coarse to time with")
	}
	return r, nil
}

// CheckInstructions verifies that the clock gives an instruction a nanosecond,
// and agrees with the timer.
func (r Reading) CheckInstructions() error {
	if rate := r.Spin * 1e9 / float64(r.Instructions); !(math.Abs(rate-1) <= tolerance) {
		return fmt.Errorf("the guest's clock is miscalibrated: it counts %.3g ns for an instruction, not 1", rate)
	}
	if r.Slept < r.Asked/2 {
		return fmt.Errorf("the guest's clock is miscalibrated: it counts %.3g s in a sleep of %.3g s", r.Slept, r.Asked)
	}
	return nil
}

// CheckWall verifies that between two readings the guest's clock kept pace
// with the host's. A busy host widens the bounds, and so raises no false alarm.
func CheckWall(first, second Reading) error {
	counted := second.Now - first.Now
	least, most := second.Sent.Sub(first.Received).Seconds(), second.Received.Sub(first.Sent).Seconds()
	switch {
	case counted < 0:
		return fmt.Errorf("the guest's clock runs backwards")
	case counted < least*(1-tolerance) || counted > most*(1+tolerance):
		return fmt.Errorf("the guest's clock is miscalibrated: it counted %.2f s while the host counted %.2f to %.2f s",
			counted, least, most)
	}
	return nil
}
