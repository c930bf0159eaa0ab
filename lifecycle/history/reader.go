package history

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
)

// readConnections lets a recording find its cursor beside a slow query. Only one is kept open.
const readConnections = 4

// Errors that callers tell apart.
var (
	// ErrNotFound means that no job has that id, and no worker that name.
	ErrNotFound = errors.New("no such job or worker in history")
	// ErrNoHistory means that no manager has written history in that directory.
	ErrNoHistory = errors.New("no history has been recorded")
	// ErrNewer means that a later version of PitCrew wrote the database.
	ErrNewer = errors.New("written by a newer PitCrew")
)

// A Reader reads history. It is safe for concurrent use.
type Reader struct {
	path string
	db   atomic.Pointer[sql.DB]
}

// OpenReader opens the history in a directory read-only. It fails with ErrNoHistory or ErrNewer.
func OpenReader(dir string) (*Reader, error) {
	r, err := newReader(dir)
	if err != nil {
		return nil, err
	}
	var v int
	_, err = os.Stat(r.path)
	if err == nil {
		v, err = read(context.Background(), r, version)
	}
	if errors.Is(err, fs.ErrNotExist) || (err == nil && v == 0) {
		err = fmt.Errorf("%w in %s", ErrNoHistory, dir)
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func newReader(dir string) (*Reader, error) {
	path, err := filepath.Abs(filepath.Join(dir, fileName))
	if err != nil {
		return nil, fmt.Errorf("history in %s: %w", dir, err)
	}
	r := &Reader{path: path}
	r.db.Store(connect(path, readOptions, readConnections))
	return r, nil
}

// reconnect lets go of the file, for another to take its place.
func (r *Reader) reconnect() error {
	return r.db.Swap(connect(r.path, readOptions, readConnections)).Close()
}

// Close releases the database.
func (r *Reader) Close() error { return r.db.Load().Close() }

// Size returns the bytes that history takes on disk.
func (r *Reader) Size() (bytes int64) {
	for _, suffix := range fileSuffixes {
		if info, err := os.Stat(r.path + suffix); err == nil {
			bytes += info.Size()
		}
	}
	return bytes
}

// read runs f on the database as it is at one moment.
func read[T any](ctx context.Context, r *Reader, f func(querier) (T, error)) (result T, err error) {
	err = transact(ctx, r.db.Load(), func(q querier) (err error) {
		result, err = f(q)
		return err
	})
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		err = ctx.Err()
	case !errors.Is(err, ErrNotFound):
		err = explain(r.path, err)
	}
	return *new(T), err
}

// orDefault returns a limit, or the default if none is given.
func orDefault(limit, byDefault int) int {
	if limit <= 0 {
		return byDefault
	}
	return min(limit, 1<<30)
}
