package tart

import (
	"context"
	"errors"

	"github.com/pitcrew/pitcrew/backend"
)

// Destroy cuts a worker's power, deletes its VM, confirms that, and removes its record and output.
func (b *Backend) Destroy(ctx context.Context, name string) error {
	return b.tart.removeByName(ctx, b.workers, name)
}

// removeByName removes the VM and the record that a store has under a name, if there are any.
func (p program) removeByName(ctx context.Context, s recordStore, name string) error {
	err := s.locked(ctx, name, func(r record) error { return p.remove(ctx, r) })
	if !errors.Is(err, backend.ErrNotFound) {
		return err
	}
	if validName.MatchString(name) {
		s.folder(name).removeIfAbandoned()
	}
	return nil
}
