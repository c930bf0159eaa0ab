package assemble

import (
	"context"

	"github.com/pitcrew/pitcrew/internal/daemon/config"
)

// ReadFunc reads a daemon's local config. It is called at the start, and for each reload.
type ReadFunc func() (*config.Document, error)

type readFuncKey struct{}

// WithReadFunc returns a context in which a daemon calls read in place of reading its file.
// It is how `pitcrew run` passes its flags, which are no part of the daemon's public API.
func WithReadFunc(ctx context.Context, read ReadFunc) context.Context {
	return context.WithValue(ctx, readFuncKey{}, read)
}

// ReadFuncFrom returns the function that [WithReadFunc] was given, or nil.
func ReadFuncFrom(ctx context.Context) ReadFunc {
	read, _ := ctx.Value(readFuncKey{}).(ReadFunc)
	return read
}
