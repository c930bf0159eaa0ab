package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

const claimFile = "run.lock"

// claim keeps any other pitcrew run out of a state directory until release. The
// manager's own lock is too short: history and the port are opened before it, and closed after.
func claim(stateDir string) (release func(), err error) {
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return nil, fmt.Errorf("make state directory: %w: set state_dir to a folder that this user can write", err)
	}
	lock := flock.New(filepath.Join(stateDir, claimFile))
	held, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock state directory: %w", err)
	}
	if !held {
		holder, _ := os.ReadFile(lock.Path()) // empty for a moment after it is taken
		return nil, fmt.Errorf("state directory %s is in use by another manager (%s): stop that one, or give this one its own state_dir", stateDir, holder)
	}
	_ = os.WriteFile(lock.Path(), fmt.Append(nil, "pid ", os.Getpid()), 0o600) // a full disk must not stop jobs
	return func() { _ = lock.Close() }, nil
}
