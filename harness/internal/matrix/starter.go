package matrix

import _ "embed" // for Starter

// Starter is a commented matrix file that runs as it is.
//
//go:embed starter.yaml
var Starter string
