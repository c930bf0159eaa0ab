package tart

import (
	"context"
	"fmt"
	"time"

	"github.com/pitcrew/pitcrew/backend"
)

var _ backend.Stopper = (*Backend)(nil)

// interruptScript does what run.sh does about SIGTERM in a container: it sends
// SIGINT to the runner's process group. The runner may have ended meanwhile.
const interruptScript = `read -r pid <"$state/pid" && kill -s INT -- "-$pid"; exit 0`

// Stop interrupts the runner in the guest, and stops the VM once the runner has
// ended or grace is over.
func (b *Backend) Stop(ctx context.Context, name string, grace time.Duration) error {
	r, err := b.workers.read(name)
	if err != nil {
		return err
	}
	if r.End == nil {
		graceful, cancel := context.WithTimeout(ctx, grace)
		defer cancel()
		cause := b.interrupt(graceful, r)
		if cause == nil || ctx.Err() != nil {
			return cause
		}
		if graceful.Err() != nil {
			cause = fmt.Errorf("it did not end within %v of SIGINT", grace)
		}
		loss := "the VM was stopped while its runner was running: " + cause.Error()
		if err := b.recordExit(ctx, name, exitRecord{Code: killed, Loss: loss}); err != nil {
			return err
		}
	}
	_, err = b.Wait(ctx, name)
	return err
}

// interrupt signals a worker's runner, and waits for its end.
func (b *Backend) interrupt(ctx context.Context, r record) error {
	if _, err := b.tart.inGuest(ctx, r, nil, interruptScript); err != nil {
		return err
	}
	_, err := b.Wait(ctx, r.Name)
	return err
}
