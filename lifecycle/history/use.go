package history

import (
	"context"
	"iter"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// Use sums up the samples that were taken wholly within one job.
type Use struct {
	Profile        string
	Started, Ended time.Time
	// Cost, Resources and Cause are those of its [Worker].
	Cost, Resources profile.Quantities
	Cause           lifecycle.Cause
	// PeakMemory is in bytes. It is nil if the job has no sample.
	PeakMemory *int64
	// MeanCPUs, PeakCPUs and Throttled, which is a mean, are as in [Sample].
	// They are nil if no sample's whole span lies within the job.
	MeanCPUs, PeakCPUs, Throttled *float64
}

type useRow struct {
	Use
	key jobKey
}

func (u *useRow) columns() []any {
	return []any{
		&u.key, &u.Profile, (*stamp)(&u.Started), (*stamp)(&u.Ended), jsonColumn(&u.Cost), jsonColumn(&u.Resources), &u.Cause,
		&u.PeakMemory, &u.MeanCPUs, &u.PeakCPUs, &u.Throttled,
	}
}

// A sample's memory is of one moment, and its other figures reach back by ?2.
const selectUses = `
	SELECT jobs.key, jobs.profile, started, coalesce(jobs.ended, workers.ended) AS finish, cost, resources, cause, max(memory),
		avg(cpus) FILTER (WHERE time >= started + ?2), max(cpus) FILTER (WHERE time >= started + ?2),
		avg(throttled) FILTER (WHERE time >= started + ?2)
	FROM jobs CROSS JOIN workers ON workers.name = runner
		LEFT JOIN samples ON worker = workers.key AND time BETWEEN started AND finish
	WHERE jobs.key >= ?1 AND started NOT NULL AND finish NOT NULL
	GROUP BY jobs.key ORDER BY jobs.key LIMIT ?3`

// Uses yields the use of every job that was first seen since a time, ran on a worker and has ended, oldest first.
func (r *Reader) Uses(ctx context.Context, since time.Time) iter.Seq2[Use, error] {
	return func(yield func(Use, error) bool) {
		for from, more := firstKey(since), true; more; {
			rows, err := read(ctx, r, func(q querier) ([]useRow, error) {
				return collect(q, (*useRow).columns, selectUses, from, sampleEvery.Microseconds(), entryBatch)
			})
			if err != nil {
				yield(Use{}, err)
				return
			}
			for _, row := range rows {
				from = row.key + 1
				if !yield(row.Use, nil) {
					return
				}
			}
			more = len(rows) == entryBatch
		}
	}
}
