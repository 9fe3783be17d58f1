package phrase

import "regexp"

var importPath = regexp.MustCompile(`^([\w.~%-]+/)+`)

// Function shortens a function's name: Go's lose the folders of their package.
func Function(name string) string { return importPath.ReplaceAllString(name, "") }
