package shell

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/pitcrew/pitcrew/internal/timing"
)

// settleTime lets a backend finish a call of a shell that was killed. The call might otherwise
// make its container after the clean-up has looked for it.
const settleTime = 2 * time.Second

// CleanUpAfter waits until the shell that holds a record has ended, and removes its worker if the shell has not.
// It is for a process of its own, so that it works even if the shell is killed.
func CleanUpAfter(ctx context.Context, recordPath string) error {
	r := recordAt(recordPath)
	defer r.release()
	err := r.lock.Lock()
	if err == nil {
		_, err = os.Stat(r.path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	timing.Sleep(ctx, settleTime)
	return r.remove(ctx)
}

// removeAbandoned removes the fresh workers whose shell and clean-up have both ended, as when the host restarts.
func removeAbandoned(ctx context.Context, stateDir string) error {
	records, err := recordsIn(stateDir)
	for _, r := range records {
		if abandoned, _ := r.lock.TryLock(); abandoned { // it fails if the record has just gone
			err = errors.Join(err, r.remove(ctx))
			r.release()
		}
	}
	return err
}

// RemoveAll removes every fresh worker of a state directory, which ends the shells that are open in them.
func RemoveAll(ctx context.Context, stateDir string) error {
	records, err := recordsIn(stateDir)
	for _, r := range records {
		err = errors.Join(err, r.remove(ctx))
	}
	return err
}
