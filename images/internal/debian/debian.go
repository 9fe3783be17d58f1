package debian

import (
	"context"
	"errors"

	"github.com/slowsince/slowsince/internal/image"
)

// Versions returns the releases in the catalogue, oldest first.
func Versions() []string { return []string{"bullseye", "bookworm", "trixie"} }

// Get is an image.Builder.
func Get(context.Context, image.Request) (*image.Image, error) { return nil, errors.ErrUnsupported }
