package daemon

import (
	"context"
	"time"

	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	// lockFile keeps any other daemon out of a state directory. The manager's own lock
	// is held too briefly: history and the port are opened before it, and closed after.
	lockFile = "run.lock"
	// fileCheckInterval is how long the deletion of a file in the state directory goes unnoticed.
	fileCheckInterval = time.Second
)

// restoreDeletedFiles makes the daemon's own files again when the state directory is deleted, until ctx ends.
// The manager restores its own state, and reports a directory that cannot be made or that another has taken.
func (s *server) restoreDeletedFiles(ctx context.Context) {
	for timing.Sleep(ctx, fileCheckInterval) {
		renewed, err := s.lock.Renew()
		if err != nil {
			continue
		}
		if renewed {
			s.monitor.SaveAgain()
			s.reloader.SaveAgain()
		}
		s.monitor.CheckHistoryFiles()
	}
}
