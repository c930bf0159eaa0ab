//go:build !linux

package docker

import (
	"context"
	"errors"
)

// An engine that runs Linux containers is never on a machine of another kind.

func findLocalRoot(context.Context, string, *engineInfo) *localRoot { return nil }

func (*localRoot) space() (freeSpace, error) { return freeSpace{}, errors.ErrUnsupported }
