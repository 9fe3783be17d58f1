package record

// A Mix is the kinds of instruction that one call of a command ran.
type Mix struct{}
