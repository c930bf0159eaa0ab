//go:build !linux

package docker

import (
	"context"
	"errors"
)

// An engine that runs Linux containers is never on a machine of another kind.

func findLocalRoot(context.Context, string, *abilities) *localRoot { return nil }

func (*localRoot) space() (space, error) { return space{}, errors.ErrUnsupported }
