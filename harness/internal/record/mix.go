package record

// An Instruction is a kind of instruction that a real processor runs far more
// slowly, or far more quickly, than an ordinary one.
type Instruction string

// The kinds. A string operation counts once for each element.
const (
	Divide64      Instruction = "div64"
	Divide32      Instruction = "div32" // or narrower
	FloatDivide   Instruction = "fdiv"  // or a square root
	Transcendent  Instruction = "x87"   // fsin, fyl2x, fprem and the like
	CopyBytes     Instruction = "rep-movsb"
	FillBytes     Instruction = "rep-stosb"
	CompareString Instruction = "rep-cmps" // or scas
	Locked        Instruction = "lock"     // or xchg with memory, which locks by itself
	Fence         Instruction = "mfence"
	Timestamp     Instruction = "rdtsc"
	Identify      Instruction = "cpuid"
)

// A Mix is the kinds of instruction that one call of a command ran.
type Mix struct {
	// Samples is how many samples of equal weight would be as precise as those taken.
	Samples int `json:"samples"`
	// Shares are of the call's time on the instruction clock. The rest is ordinary.
	Shares map[Instruction]float64 `json:"shares,omitempty"`
}
