package history

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

const (
	defaultMaxAge    = 30 * 24 * time.Hour
	defaultMaxSize   = 10 << 30
	defaultMaxOutput = 16 << 20

	// maxEvents is the most that wait in memory. A worker's last event tells all, so the oldest go first.
	maxEvents = 10_000
)

// Options limit what a Store keeps.
type Options struct {
	// MaxAge is how long a job or worker is kept after its end. Zero means 30 days.
	MaxAge time.Duration
	// MaxSize is the bytes above which the oldest are dropped. Zero means 10 GiB.
	MaxSize int64
	// MaxOutput is the bytes kept of one worker's output: its start and its end. Zero means 16 MiB.
	MaxOutput int64
	// Logger is told of faults and recoveries. Nil means silence.
	Logger *slog.Logger
}

// A Store writes history, and reads it too. It is safe for concurrent use.
type Store struct {
	*Reader
	opts Options
	// writable is nil while the database cannot be opened.
	writable atomic.Pointer[sql.DB]
	files    atomic.Pointer[openFiles]

	// writeSoon and writeNow ask the writer for a batch: within batchDelay, or at once.
	writeSoon, writeNow chan struct{}
	stop, done          chan struct{}
	closed              func() error

	mu         sync.Mutex
	events     []*lifecycle.Event
	spools     map[string]*spool
	touched    map[*spool]bool
	mirrorUses mirrorUses
	// recording counts the calls of Record.
	recording int
	// exists names the workers that events have shown, and not yet ended.
	exists map[string]bool
	// eventsLost reports that events were lost, among which a worker's end may have been.
	eventsLost bool
	fault      error
	// lastLoss is when the database was last found deleted or replaced.
	lastLoss time.Time
	// tried is closed once what is pending now has been tried, and changed once more output is stored.
	tried, changed chan struct{}
}

// Open opens the history in a directory, and makes both if need be. It fails for bad options and with
// ErrNewer. A full disk or a damaged database is no error here: see Fault.
func Open(dir string, opts Options) (*Store, error) {
	if opts.MaxAge < 0 || opts.MaxSize < 0 || opts.MaxOutput < 0 {
		return nil, fmt.Errorf("history: a limit is negative (age %v, size %d, output %d): give zero for the default",
			opts.MaxAge, opts.MaxSize, opts.MaxOutput)
	}
	opts.MaxAge = cmp.Or(opts.MaxAge, defaultMaxAge)
	opts.MaxSize = cmp.Or(opts.MaxSize, defaultMaxSize)
	opts.MaxOutput = max(2, cmp.Or(opts.MaxOutput, defaultMaxOutput)) // a byte for each end keeps the last line
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	reader, err := newReader(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{
		Reader: reader, opts: opts,
		writeSoon: make(chan struct{}, 1), writeNow: make(chan struct{}, 1), stop: make(chan struct{}), done: make(chan struct{}),
		spools: map[string]*spool{}, touched: map[*spool]bool{}, exists: map[string]bool{}, mirrorUses: mirrorUses{},
		tried: make(chan struct{}), changed: make(chan struct{}),
	}
	s.closed = sync.OnceValue(func() error {
		close(s.stop)
		<-s.done
		// The writer closes last, as only it can fold the log into the database.
		return errors.Join(s.Fault(), s.Reader.Close(), s.disconnect())
	})
	w := &writer{Store: s}
	if err = w.connect(); errors.Is(err, ErrNewer) {
		return nil, errors.Join(explain(s.path, err), reader.Close())
	}
	w.report(err)
	go w.run()
	return s, nil
}

// Observe implements [lifecycle.Observer]. It does no I/O.
func (s *Store) Observe(e lifecycle.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e.Missed > 0 {
		clear(s.exists)
		s.eventsLost = true
		signal(s.writeSoon)
	}
	switch e.Kind {
	case lifecycle.WorkerChanged:
		s.exists[e.Worker.Name] = true
	case lifecycle.WorkerEnded:
		delete(s.exists, e.Worker.Name)
	case lifecycle.JobAssigned, lifecycle.JobStarted, lifecycle.JobCompleted:
	default:
		return
	}
	s.queue(append(s.events, &e))
	signal(s.writeSoon)
	if len(s.events) > maxEvents/10 {
		signal(s.writeNow)
	}
}

// queue sets the pending events, within their bound. The mutex must be held.
func (s *Store) queue(events []*lifecycle.Event) {
	s.events = lastOf(events, maxEvents)
	s.eventsLost = s.eventsLost || len(events) > maxEvents
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Fault returns why history cannot be written now, or nil if it can. It does no I/O.
func (s *Store) Fault() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.fault
}

// Changed returns a channel that is closed when more output has been stored. Take it before reading.
func (s *Store) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed
}

// SaveBookmark durably notes how far the reader of that name has come in the feed.
func (s *Store) SaveBookmark(ctx context.Context, name string, at Position) error {
	db := s.writable.Load()
	if db == nil {
		return cmp.Or(s.Fault(), explain(s.path, sql.ErrConnDone))
	}
	_, err := db.ExecContext(ctx, `INSERT OR REPLACE INTO bookmarks VALUES (?, ?)`, name, at)
	return explain(s.path, err)
}

// Close writes what is pending, and returns any fault that prevented that. Call it once the manager's Run has returned.
func (s *Store) Close() error { return s.closed() }

func (s *Store) disconnect() error {
	s.files.Store(nil)
	if db := s.writable.Swap(nil); db != nil {
		return db.Close()
	}
	return nil
}
