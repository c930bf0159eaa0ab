//go:build !linux

package docker

import (
	"context"
	"errors"
)

// An engine that runs Linux containers is never on a machine of another kind.

func findLocalRoot(context.Context, string, *abilities) *localRoot { return nil }

func (*localRoot) free() (int64, error) { return 0, errors.ErrUnsupported }
