//go:build !linux || !amd64

package container

import (
	"errors"
	"os"
)

const supported = false

func filter(bool) []byte           { return nil }
func allowedCores() ([]int, error) { return nil, errors.ErrUnsupported }
func kill(*os.File) error          { return errors.ErrUnsupported }
