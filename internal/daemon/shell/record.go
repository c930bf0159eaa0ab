package shell

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/statefile"
)

const (
	recordVersion = 1
	recordSuffix  = ".json"
	// removeTimeout bounds the removal of a worker, its network and its caches.
	removeTimeout = 2 * time.Minute
)

// A record is a file in the state directory that says where a fresh worker is. It is written before the worker is
// made, and deleted after the worker has gone. The shell locks it, so one that can be locked has been abandoned.
type record struct {
	path string
	lock *flock.Flock
}

type storedRecord struct {
	statefile.Format
	Backend assemble.Location `json:"backend"`
}

// createRecord returns a new record, locked.
func createRecord(stateDir, worker string, at assemble.Location) (record, error) {
	path := filepath.Join(stateDir, worker+recordSuffix)
	// The manager's user must be able to read a record of root's. The directory keeps others out.
	r := record{path, flock.New(path, flock.SetPermissions(0o644))}
	text, _ := json.Marshal(storedRecord{statefile.Format{Version: recordVersion}, at}) // it is plain data
	err := os.MkdirAll(stateDir, 0o700)
	if err == nil {
		err = r.lock.Lock()
	}
	if err == nil {
		err = os.WriteFile(path, text, 0o644) // in place, as a new file would not be locked
	}
	if err != nil {
		_ = os.Remove(path) // it may not exist
		r.release()
		return record{}, fmt.Errorf("record the shell's worker: %w: run this as the manager's user", err)
	}
	return r, nil
}

// recordAt returns a record that may exist. Locking it does not create it.
func recordAt(path string) record {
	return record{path, flock.New(path, flock.SetFlag(os.O_RDONLY))}
}

// recordsIn returns the records in a state directory. It leaves out empty ones, which are still being created.
func recordsIn(stateDir string) ([]record, error) {
	entries, err := os.ReadDir(stateDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var records []record
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), freshPrefix) || !strings.HasSuffix(entry.Name(), recordSuffix) {
			continue
		}
		if info, err := entry.Info(); err == nil && info.Size() > 0 {
			records = append(records, recordAt(filepath.Join(stateDir, entry.Name())))
		}
	}
	return records, err
}

func (r record) worker() string { return strings.TrimSuffix(filepath.Base(r.path), recordSuffix) }

func (r record) release() {
	_ = r.lock.Close() // the lock ends with the process in any case
}

// remove is removeFrom for the backend that the record names. It is no error that the record has gone.
func (r record) remove(ctx context.Context) error {
	stored, err := statefile.Read[storedRecord](r.path, recordVersion)
	if err != nil || stored.Version == 0 {
		return err
	}
	conns := assemble.NewConnections()
	defer conns.Close()
	b, err := stored.Backend.Open(conns)
	if err != nil {
		return r.explain(err)
	}
	return r.removeFrom(ctx, b)
}

// removeFrom removes the worker, all else that it owns, and then the record.
func (r record) removeFrom(ctx context.Context, b backend.Backend) error {
	ctx, cancel := context.WithTimeout(ctx, removeTimeout)
	defer cancel()
	if err := b.Destroy(ctx, r.worker()); err != nil {
		return r.explain(err)
	}
	if pruner, ok := backend.As[backend.Pruner](b); ok {
		if err := pruner.Prune(ctx, backend.PruneRequest{Owner: r.worker()}); err != nil {
			return r.explain(err)
		}
	}
	if err := os.Remove(r.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (r record) explain(err error) error {
	return fmt.Errorf("remove the shell's worker %s: %w; the next shell or teardown tries again, unless you delete %s", r.worker(), err, r.path)
}
