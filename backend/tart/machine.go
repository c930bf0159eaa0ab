package tart

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/pitcrew/pitcrew/backend"
)

// stopPatience is the seconds that `tart stop` gives a VM before it kills the process.
const stopPatience = "10"

// clone makes a record's VM. It needs the record's lock.
func (p program) clone(ctx context.Context, source string, r record) error {
	busy, err := hold(ctx, r.folder.file(busyFile))
	if err != nil {
		return err
	}
	defer release(busy)
	// As its input, the lock stays with the process if this one is killed.
	_, err = p.feed(ctx, busy, "clone", source, r.VM)
	return err
}

// active reports whether a VM is running, or about to.
func (p program) active(ctx context.Context, r record) (bool, error) {
	if busy, err := held(r.folder.file(busyFile)); busy || err != nil {
		return busy, r.orNotFound(err)
	}
	states, err := p.states(ctx)
	return states[r.VM] == running, err
}

// stop cuts a VM's power, discards its saved state, and returns once it has stopped.
func (p program) stop(ctx context.Context, r record) error {
	return until(ctx, func() (bool, error) {
		_, refused := p.run(ctx, "stop", r.VM, "--timeout", stopPatience)
		active, err := p.active(ctx, r)
		if active && !says(refused, saysNotRunning, saysMissing, saysBroken) {
			return false, errors.Join(err, refused)
		}
		return !active, err
	})
}

// remove removes a VM, and then its record. It needs the record's lock.
func (p program) remove(ctx context.Context, r record) error {
	if err := p.stop(ctx, r); err != nil {
		return err
	}
	// Tart says "does not exist" of a running VM too, so only a listing tells.
	_, refused := p.run(ctx, "delete", r.VM)
	states, err := p.states(ctx)
	if err != nil {
		return err
	}
	if states[r.VM] != absent && !says(refused, saysBroken) {
		return errors.Join(fmt.Errorf("the VM %s is still there, %s", r.VM, states[r.VM]), refused)
	}
	// Tart neither lists nor deletes what an interrupted delete left.
	if err := os.RemoveAll(p.file(r.VM, "")); err != nil {
		return err
	}
	if err := os.Remove(r.folder.file(recordFile)); err != nil {
		return err
	}
	return os.RemoveAll(string(r.folder))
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

// Destroy cuts a worker's power, deletes its VM, confirms that, and removes its record and output.
func (b *Backend) Destroy(ctx context.Context, name string) error {
	return b.tart.discard(ctx, b.workers, name)
}
