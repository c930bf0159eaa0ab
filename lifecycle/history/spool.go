package history

import (
	"slices"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/runnerlog"
)

const (
	chunkSize = 64 << 10
	// lineOverhead is the most that encoding adds to a line.
	lineOverhead = 20
	// spoolSize is the most output that waits in memory for one worker. Under the default cap it is never reached.
	spoolSize = defaultMaxOutput + 1<<20
	// maxSamples is the most that wait for one worker, or for the host: an hour's.
	maxSamples = int(time.Hour / sampleEvery)
)

// A spool holds a worker's output and samples until they are stored. It applies
// the cap too, so what a fast worker prints in the middle never reaches the disk.
type spool struct {
	identity
	// limit is the cap on the worker's output.
	limit int64
	// recorders counts the calls of Record that use it. The store's mutex guards it.
	recorders int

	mu     sync.Mutex
	chunks []*chunk
	// open is the last of chunks, while lines can still be added to it.
	open    *chunk
	size    int
	at      progress
	samples []Sample
	// context is the first that the lines have told of, or nil.
	context *runnerlog.JobContext
	// cursorUnknown reports that the stored cursor could not be read, so that lines are taken from the start.
	cursorUnknown bool
	// needsRenumbering reports that the start was gone too, so that their numbers say nothing about the stored ones.
	needsRenumbering bool
}

// dropped returns the range of bytes (from, to] in which the cap drops every chunk that ends there.
func dropped(limit, printed int64) (from, to int64) { return limit / 2, printed - limit/2 }

// add takes a line. It reports whether that opened a chunk, and whether the spool is then too large.
func (s *spool) add(line backend.Line) (opened, full bool) {
	if line.Time.IsZero() {
		line.Time = time.Now()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cursorUnknown && s.at.lines == 0 {
		s.needsRenumbering = line.Gap
	}
	if s.context == nil {
		if found, ok := runnerlog.ParseJobContext(line.Text); ok {
			s.context = new(found)
		}
	}
	size := int(min(chunkSize, s.limit/16))
	opened = s.open == nil || len(s.open.data)+len(line.Text)+lineOverhead > size
	if opened {
		next := &chunk{last: s.at.lines, upto: s.at.bytes}
		if s.open != nil {
			next.data = make([]byte, 0, size)
		}
		s.applyCap()
		s.open = next
		s.chunks = append(s.chunks, next)
	}
	s.open.add(line)
	s.size += int(s.open.upto - s.at.bytes)
	s.at.lines = s.open.last
	s.at.bytes = s.open.upto
	if line.Cursor != "" {
		s.at.cursor = line.Cursor
	}
	return opened, opened && s.size > spoolSize
}

// applyCap drops the middle of the output. The mutex must be held.
func (s *spool) applyCap() {
	from, to := dropped(s.limit, s.at.bytes)
	s.drop(func(c *chunk) bool { return c.upto > from && c.upto <= to })
}

// drop removes chunks, first to last. The mutex must be held.
func (s *spool) drop(unwanted func(*chunk) bool) {
	s.chunks = slices.DeleteFunc(s.chunks, func(c *chunk) bool {
		if !unwanted(c) {
			return false
		}
		s.size -= len(c.data)
		if c == s.open {
			s.open = nil
		}
		return true
	})
}

// shrink drops the oldest output until the rest fits in a size, and returns what that takes.
func (s *spool) shrink(size int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drop(func(*chunk) bool { return s.size > size })
	return s.size
}

func (s *spool) addSample(sample Sample) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.samples = append(lastOf(s.samples, maxSamples-1), sample)
}

func lastOf[T any](all []T, n int) []T { return all[max(0, len(all)-n):] }

func (s *spool) cursor() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.at.cursor
}

// A delivery is what a spool held at one moment. Its chunks no longer change.
type delivery struct {
	spool   *spool
	chunks  []*chunk
	at      progress
	samples []Sample
	context *runnerlog.JobContext
}

// deliver returns what is to be stored, given what has been. The spool keeps it until delivered.
func (s *spool) deliver(stored progress) delivery {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.needsRenumbering {
		for _, c := range s.chunks {
			c.last += stored.lines
			c.upto += stored.bytes
		}
		s.at.lines += stored.lines
		s.at.bytes += stored.bytes
		s.needsRenumbering = false
	}
	s.applyCap()
	s.open = nil
	return delivery{spool: s, chunks: slices.Clone(s.chunks), at: s.at, samples: s.samples, context: s.context}
}

// delivered lets the spool forget what has been stored.
func (d delivery) delivered() {
	s := d.spool
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drop(func(c *chunk) bool { return c.last <= d.at.lines })
	if n := len(d.samples); n > 0 {
		last := d.samples[n-1].Time
		s.samples = slices.DeleteFunc(s.samples, func(sample Sample) bool { return !sample.Time.After(last) })
	}
}

// store writes what a spool holds, with its cursor, and applies the cap to what is stored.
func (c change) store(s *spool, now time.Time) (d delivery, err error) {
	var before progress
	w, err := c.updateWorker(s.identity, func(w *workerRow) {
		w.alive(now)
		before = w.output
		d = s.deliver(before)
		if d.at.lines > before.lines {
			w.output = d.at
		}
	})
	if err != nil {
		return d, err
	}
	for _, sample := range d.samples {
		if _, err := c.put("samples", append([]any{w.key.V}, sample.columns()...)); err != nil {
			return d, err
		}
	}
	if d.at.lines <= before.lines {
		return d, nil
	}
	if d.context != nil {
		if err := c.addContext(s.name, *d.context); err != nil {
			return d, err
		}
	}

	// Every line takes a position in the feed, even one that has been dropped, so that its loss shows.
	var end Position
	if err := c.row(`UPDATE feed SET position = position + ? RETURNING position`, d.at.lines-before.lines).Scan(&end); err != nil {
		return d, err
	}
	if from, to := dropped(s.limit, d.at.bytes); to > from {
		if err := c.exec(`DELETE FROM chunks WHERE worker = ? AND upto > ? AND upto <= ?`, w.key.V, from, to); err != nil {
			return d, err
		}
	}
	for _, next := range d.chunks {
		if next.last <= before.lines {
			continue
		}
		next, err = next.after(before.lines)
		if err != nil {
			return d, err
		}
		row := []any{end - Position(d.at.lines-next.last), w.key.V, next.last, next.upto, next.count, stamp(now), next.data}
		if _, err := c.put("chunks", row); err != nil {
			return d, err
		}
	}
	return d, nil
}
