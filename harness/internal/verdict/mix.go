package verdict

import "github.com/slowsince/slowsince/harness/internal/record"

// Hardware is the doubt that real processors may not agree with counted instructions.
const Hardware Doubt = "hardware"

// mixDoubt returns a clause that names the instructions whose real cost could
// overturn c, the verdict on a and b, or "".
func mixDoubt(_ Rule, _ Comparison, _, _ []record.Sample) string { return "" }
