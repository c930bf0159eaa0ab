package tart

import (
	"context"

	"github.com/pitcrew/pitcrew/backend"
)

// List returns the workers that an owner has records of, in order of name. One
// whose runner has ended counts as launched until Wait has stopped its VM.
func (b *Backend) List(ctx context.Context, owner string) ([]backend.Worker, error) {
	records, err := b.workers.all(owner)
	if err != nil || len(records) == 0 {
		return nil, err
	}
	states, err := b.tart.states(ctx)
	if err != nil {
		return nil, err
	}
	workers := make([]backend.Worker, len(records))
	for i, r := range records {
		workers[i] = backend.Worker{Name: r.Name, Phase: phaseOf(r.Phase, states[r.VM]), Created: r.Created, Metadata: r.Metadata}
	}
	return workers, nil
}

// phaseOf combines a worker's recorded phase with the state of its VM.
func phaseOf(recorded backend.Phase, vm state) backend.Phase {
	switch {
	case recorded == backend.Parked && vm == running:
		return backend.Preparing
	case recorded == backend.Preparing, vm == running, recorded == backend.Parked && vm != absent:
		return recorded
	default:
		return backend.Exited
	}
}
