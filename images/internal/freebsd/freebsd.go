package freebsd

import (
	"context"
	"errors"

	"github.com/slowsince/slowsince/internal/image"
)

// Versions returns the releases in the catalogue, oldest first.
func Versions() []string {
	return []string{"5.0", "5.1", "5.2.1", "5.3", "5.4", "5.5", "6.0", "6.1", "6.2", "6.3", "6.4"}
}

// Get is an image.Builder.
func Get(context.Context, image.Request) (*image.Image, error) { return nil, errors.ErrUnsupported }
