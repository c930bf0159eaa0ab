package history

import (
	"context"
	"database/sql"
	"iter"
	"time"

	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	defaultLines = 1000
	followEvery  = 250 * time.Millisecond
)

// Line is one line of a worker's output, or a gap in it.
type Line struct {
	// Number counts the worker's lines from 1. It jumps where the cap has dropped some.
	Number int64     `json:"number"`
	Time   time.Time `json:"time"`
	Text   string    `json:"text"`
	// Gap reports that lines are missing here for good. Text is then empty.
	Gap bool `json:"gap,omitempty"`
	// Missing is how many lines a gap stands for, or zero if that is unknown.
	Missing int64 `json:"missing,omitempty"`
}

// OutputQuery selects some of a worker's output.
type OutputQuery struct {
	Worker string
	// After is the Number of the last line that the caller has, or zero for the start.
	After int64
	// Tail selects the last Limit lines after After, in place of the first.
	Tail bool
	// Limit is the most lines to return. Zero means 1,000.
	Limit int
	// MaxBytes ends the page early once it holds about that much text: it may go over by 64 KiB, or by one longer line.
	// Zero means no limit.
	MaxBytes int
}

// OutputPage is some lines, in order.
type OutputPage struct {
	Lines []Line
	// Next is the After that continues from here.
	Next int64
	// More reports that further lines are stored already, and Done that none will ever follow.
	More, Done bool
}

// Output returns a page of a worker's output, or ErrNotFound.
func (r *Reader) Output(ctx context.Context, query OutputQuery) (OutputPage, error) {
	query.Limit = orDefault(query.Limit, defaultLines)
	query.After = max(0, query.After)
	return read(ctx, r, func(q querier) (page OutputPage, err error) {
		w, err := q.worker(query.Worker)
		if err != nil {
			return page, err
		}
		if w == nil {
			return page, notFound(query.Worker)
		}
		page.Next = query.After
		if query.Tail {
			page.Next, err = q.tailStart(w, query)
			if err != nil {
				return page, err
			}
			query.MaxBytes = 0 // the start has been chosen to fit
		}
		if err := page.fill(q, w, query); err != nil {
			return page, err
		}
		page.More = page.Next < w.output.lines
		page.Done = !page.More && !w.Ended.IsZero()
		return page, nil
	})
}

// full reports whether so many bytes end a page.
func (query OutputQuery) full(bytes int) bool { return query.MaxBytes > 0 && bytes >= query.MaxBytes }

// tailStart returns the number after which a query's limit is left, counting each gap as one.
func (q querier) tailStart(w *workerRow, query OutputQuery) (int64, error) {
	start := w.output.lines
	left := int64(query.Limit)
	var bytes int
	err := q.each(func(rows *sql.Rows) error {
		var last, count int64
		var size int
		if err := rows.Scan(&last, &count, &size); err != nil {
			return err
		}
		if last < start {
			left--
		}
		taken := min(left, count)
		start = last - taken
		left -= taken
		bytes += size
		if query.full(bytes) {
			left = 0
		}
		if left == 0 {
			return errEnough
		}
		return nil
	}, `SELECT last, count, length(data) FROM chunks WHERE worker = ? AND last > ? ORDER BY last DESC`, w.key.V, query.After)
	if left > 0 {
		start = 0
	}
	return max(start, query.After), err
}

// fill adds the lines after Next, up to a query's limits, with a gap wherever their numbers jump.
func (p *OutputPage) fill(q querier, w *workerRow, query OutputQuery) error {
	var bytes int
	full := func() bool { return len(p.Lines) == query.Limit || query.full(bytes) }
	add := func(line Line) {
		if line.Number > p.Next && !full() {
			p.Lines = append(p.Lines, line)
			p.Next = line.Number
			bytes += len(line.Text)
		}
	}
	gapUpTo := func(number int64, at time.Time) {
		add(Line{Number: number, Time: at, Gap: true, Missing: number - p.Next})
	}
	err := q.each(func(rows *sql.Rows) error {
		var c chunk
		if err := rows.Scan(&c.last, &c.count, &c.data); err != nil {
			return err
		}
		lines, err := c.lines()
		if err != nil {
			return err
		}
		gapUpTo(c.last-c.count, lines[0].Time)
		for _, line := range lines {
			add(line)
		}
		if full() {
			return errEnough
		}
		return nil
	}, `SELECT last, count, data FROM chunks WHERE worker = ? AND last > ? ORDER BY last`, w.key.V, p.Next)
	gapUpTo(w.output.lines, w.heard)
	return err
}

// Follow yields a worker's lines after a Number as they are stored, until the worker or ctx has ended.
// The end of ctx is no error.
func (r *Reader) Follow(ctx context.Context, worker string, after int64) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		for page := (OutputPage{Next: after}); !page.Done; {
			var err error
			page, err = r.Output(ctx, OutputQuery{Worker: worker, After: page.Next})
			if err != nil {
				if ctx.Err() == nil {
					yield(Line{}, err)
				}
				return
			}
			for _, line := range page.Lines {
				if !yield(line, nil) {
					return
				}
			}
			if !page.More && !page.Done {
				timing.Sleep(ctx, followEvery)
			}
		}
	}
}
