package cli

import (
	"context"
	"time"

	"github.com/pitcrew/pitcrew/internal/lifecycle/statedir"
	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	claimFile = "run.lock"
	// claimCheck is how long the deletion of a file in the state directory goes unnoticed.
	claimCheck = time.Second
)

// claim keeps any other pitcrew run out of a state directory. The manager's own
// lock is too short: history and the port are opened before it, and closed after.
func claim(stateDir string) (*statedir.Lock, error) { return statedir.TakeLock(stateDir, claimFile) }

// keepFiles makes the command's own files again when the state directory is deleted, until ctx ends.
// The manager sees to its state, and reports a directory that cannot be made or that another has taken.
func (c *controlled) keepFiles(ctx context.Context, claim *statedir.Lock) {
	for timing.Sleep(ctx, claimCheck) {
		renewed, err := claim.Renew()
		if err != nil {
			continue
		}
		if renewed {
			c.evidence.saveToken()
			c.resave()
		}
		if store := c.evidence.store; store != nil {
			store.CheckFiles()
		}
	}
}
