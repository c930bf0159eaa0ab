package mirror

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew/internal/mirror/actions"
	"github.com/pitcrew/pitcrew/internal/mirror/store"
	"github.com/pitcrew/pitcrew/internal/timing"
)

const saveTotalsEvery = 2 * time.Second

// Options set up a mirror. Dir and MaxSize are required.
type Options struct {
	// Dir is an absolute path, such as [Dir] returns. One mirror at a time may have it.
	Dir string
	// MaxSize is the most that the mirror keeps, in bytes.
	MaxSize int64
	// MinFreeDisk returns the bytes that must stay free on Dir's disk. Nil means none.
	MinFreeDisk func() int64

	// RootCAs returns the PEM certificates to trust for a scope, besides the system's. Nil means none.
	RootCAs func(scope string) []byte
	// Transport carries every call to GitHub. Nil means the mirror's own, which obeys the proxy variables.
	Transport http.RoundTripper

	// OnUse is told of each use, from many goroutines. It must not block. Nil means that nothing is told.
	OnUse func(Use)
	// Logger receives the mirror's faults. Nil means silence.
	Logger *slog.Logger
}

// A Mirror serves the workers that are attached to it. It is safe for concurrent use.
type Mirror struct {
	options    Options
	store      *store.Store
	actions    *actions.Folder
	transports transports
	warnings   warnings

	// life ends at Close, which then waits for tasks.
	life  context.Context
	end   context.CancelFunc
	tasks sync.WaitGroup

	mu      sync.Mutex
	workers map[string]*worker
	// unsaved holds the uses of workers that have gone, until they are in the totals' file.
	unsaved totals
}

// Open opens a mirror's folder, and serves the workers that an earlier mirror had attached.
func Open(options Options) (*Mirror, error) {
	if options.MaxSize <= 0 {
		return nil, errors.New("the mirror needs a MaxSize")
	}
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	limits := store.Limits{MaxSize: options.MaxSize, MinFree: options.MinFreeDisk}
	files, err := store.Open(options.Dir, limits)
	if err != nil {
		return nil, err
	}
	// A backend tries to mount something from it before it makes the first worker.
	if err := os.MkdirAll(WorkersDir(options.Dir), 0o700); err != nil {
		return nil, err
	}
	m := &Mirror{options: options, store: files, actions: actions.NewFolder(files), workers: map[string]*worker{}, unsaved: totals{}}
	m.warnings.logger = options.Logger
	m.life, m.end = context.WithCancel(context.Background())
	m.adoptWorkers()
	m.tasks.Go(func() { m.store.Trim(limits.MinFreeNow()) }) // the limits may have been lowered
	m.tasks.Go(func() { m.actions.Run(m.life, m.actionFailed) })
	m.tasks.Go(func() {
		for timing.Sleep(m.life, saveTotalsEvery) {
			m.saveTotals()
		}
	})
	return m, nil
}

// Close stops serving. Workers keep their folders, for the next mirror.
func (m *Mirror) Close() {
	m.mu.Lock()
	m.end()
	workers := slices.Collect(maps.Values(m.workers))
	m.mu.Unlock()
	for _, w := range workers {
		m.stopServing(w)
	}
	m.tasks.Wait()
	m.saveTotals()
	m.transports.closeIdleConnections()
}

// spawn runs a task that Close waits for, and reports whether it has. It is too late once the mirror is closing.
func (m *Mirror) spawn(task func()) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.life.Err() != nil {
		return false
	}
	m.tasks.Go(task)
	return true
}

// Size returns the bytes that the mirror holds.
func (m *Mirror) Size() int64 { return m.store.Size() }
