package history

import (
	"context"
	"database/sql"
	"time"
)

const feedPageSize = 1 << 20

// Position is a place in the feed, which is all workers' output in the order that it was stored. Zero is the start.
type Position int64

// A Chunk is some lines of one worker that were stored together: 64 KiB at most, or one longer line.
type Chunk struct {
	// Position continues the feed after this chunk.
	Position Position
	// Profile, Scope and Worker are always set. Job is as it is known when read, and nil if there is none yet.
	Profile, Scope, Worker string
	Job                    *Job
	Lines                  []Line
}

// FeedPage is some of the feed.
type FeedPage struct {
	Chunks []Chunk
	// Next continues the feed after this page.
	Next Position
	// Lost counts the lines up to Next that retention or a worker's cap dropped before they were read.
	Lost int64
}

// feedAfter returns a position, brought within the feed, and the feed's end.
func (q querier) feedAfter(after Position) (from, end Position, err error) {
	var origin Position
	err = q.row(`SELECT origin, position FROM feed`).Scan(&origin, &end)
	if after < origin || after > end {
		return origin, end, err
	}
	return after, end, err
}

// Feed returns the output after a position: whole chunks, until they hold limit lines or 1 MiB. Zero means 1,000.
func (r *Reader) Feed(ctx context.Context, after Position, limit int) (FeedPage, error) {
	return read(ctx, r, func(q querier) (page FeedPage, err error) {
		from, end, err := q.feedAfter(after)
		if err != nil || from == end {
			return FeedPage{Next: after}, err
		}
		page.Next = end
		var lines, size int
		err = q.each(func(rows *sql.Rows) (err error) {
			var next Chunk
			var c chunk
			if err := rows.Scan(&next.Position, &next.Profile, &next.Scope, &next.Worker, &c.last, &c.count, &c.data); err != nil {
				return err
			}
			next.Lines, err = c.lines()
			if err != nil {
				return err
			}
			next.Lines = lastOf(next.Lines, int(next.Position-from))
			page.Chunks = append(page.Chunks, next)
			lines += len(next.Lines)
			size += len(c.data)
			if lines >= orDefault(limit, defaultLines) || size >= feedPageSize {
				page.Next = next.Position
				return errEnough
			}
			return nil
		}, `SELECT position, profile, scope, name, last, count, data FROM chunks CROSS JOIN workers ON workers.key = worker
			WHERE position > ? ORDER BY position`, from)
		if err != nil {
			return page, err
		}
		page.Lost = int64(page.Next-from) - int64(lines)
		return page, q.addJobs(page.Chunks)
	})
}

func (q querier) addJobs(chunks []Chunk) error {
	jobs := map[string]*Job{}
	for i, c := range chunks {
		if _, known := jobs[c.Worker]; !known {
			v, err := q.jobView("runner", c.Worker)
			if err != nil {
				return err
			}
			jobs[c.Worker] = v.job(time.Now())
		}
		chunks[i].Job = jobs[c.Worker]
	}
	return nil
}

// Backlog is the feed after some position.
type Backlog struct {
	// Lines counts them, with any that have been dropped.
	Lines int64
	// Oldest is when the first of them was stored. It is zero if none is left.
	Oldest time.Time
	// End is the position of the feed's end.
	End Position
}

// Backlog says how far behind a position is.
func (r *Reader) Backlog(ctx context.Context, after Position) (Backlog, error) {
	return read(ctx, r, func(q querier) (Backlog, error) {
		from, end, err := q.feedAfter(after)
		if err != nil || from == end {
			return Backlog{End: after}, err
		}
		b := Backlog{Lines: int64(end - from), End: end}
		err = q.row(`SELECT (SELECT stored FROM chunks WHERE position > ? ORDER BY position LIMIT 1)`, from).Scan((*stamp)(&b.Oldest))
		return b, err
	})
}

// Bookmark returns the position last saved under a name, or zero if there is none.
func (r *Reader) Bookmark(ctx context.Context, name string) (Position, error) {
	return read(ctx, r, func(q querier) (at Position, err error) {
		err = q.row(`SELECT coalesce((SELECT position FROM bookmarks WHERE name = ?), 0)`, name).Scan(&at)
		return at, err
	})
}
