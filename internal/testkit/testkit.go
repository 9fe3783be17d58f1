// Package testkit holds what the tests of several packages need.
package testkit

// Must returns the value of a call that prepares a test and is not expected to fail. It panics on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
