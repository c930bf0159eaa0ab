package tart

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/pitcrew/pitcrew/backend"
)

// Park suspends a macOS guest, and turns off a Linux guest or one with shared
// folders. It returns once the VM's process has gone, which frees its slot.
func (b *Backend) Park(ctx context.Context, name string) error {
	r, err := b.workers.read(name)
	if err != nil || r.Phase == backend.Parked {
		return err
	}
	// A worker that a crash leaves half parked is listed as unfinished, and replaced.
	if err := b.workers.changePhase(ctx, name, backend.Prepared, backend.Preparing); err != nil {
		return err
	}
	// A stop is a power cut, and so is a save or a restore that fails.
	if _, err := b.tart.inGuest(ctx, r, nil, "sync"); err != nil {
		return fmt.Errorf("flush the guest's disk: %w", err)
	}
	if r.suspendable() {
		err = b.tart.suspend(ctx, r)
	} else {
		err = b.tart.stop(ctx, r)
	}
	if err != nil {
		return err
	}
	return b.workers.changePhase(ctx, name, backend.Preparing, backend.Parked)
}

// Unpark resumes a worker's VM, or boots it if it has no saved state that works.
func (b *Backend) Unpark(ctx context.Context, name string) error {
	r, err := b.workers.read(name)
	if err != nil || r.Phase == backend.Prepared {
		return err
	}
	if err := b.workers.changePhase(ctx, name, backend.Parked, backend.Preparing); err != nil {
		return err
	}
	err = b.boot(ctx, r)
	if err != nil && r.suspendable() && ctx.Err() == nil && !errors.Is(err, backend.ErrNoRoom) {
		// Tart would try the same state again, unless it is told to stop.
		err = b.tart.stop(ctx, r)
		if err == nil {
			err = b.boot(ctx, r)
		}
	}
	if err != nil {
		return err
	}
	if r.suspendable() {
		// GitHub refuses a runner whose clock is minutes behind. A guest with no sudo is left to its time service.
		now := time.Now().UTC()
		_, _ = b.tart.inGuest(ctx, r, nil, clockScript, strconv.FormatInt(now.Unix(), 10), now.Format("010215042006.05"))
	}
	return b.workers.changePhase(ctx, name, backend.Preparing, backend.Prepared)
}
