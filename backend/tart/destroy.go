package tart

import (
	"context"
	"errors"

	"github.com/pitcrew/pitcrew/backend"
)

// Destroy cuts a worker's power, deletes its VM, confirms that, and removes its record and output.
func (b *Backend) Destroy(ctx context.Context, name string) error {
	return b.tart.discard(ctx, b.workers, name)
}

// discard removes whatever a shelf has under a name.
func (p program) discard(ctx context.Context, s shelf, name string) error {
	err := s.locked(ctx, name, func(r record) error { return p.remove(ctx, r) })
	if !errors.Is(err, backend.ErrNotFound) {
		return err
	}
	if validName.MatchString(name) {
		s.folder(name).sweep()
	}
	return nil
}
