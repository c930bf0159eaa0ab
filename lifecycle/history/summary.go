package history

import (
	"context"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// Period selects a profile's history, widened to whole hours. A zero Until means now.
type Period struct {
	Profile      string
	Since, Until time.Time
}

// Summary is how a profile served over a period.
type Summary struct {
	// Jobs counts those first seen in the period, and Failed those of them whose result is "failed".
	Jobs, Failed int
	// Waits covers the jobs whose wait is known, and Tiers those of each tier that had any.
	Waits Percentiles
	Tiers map[lifecycle.Tier]Percentiles
	// Idle is the time that workers spent launched and without a job, and Busy the time with one.
	Idle, Busy time.Duration
	// Hours are those with any job or worker, oldest first.
	Hours []Hour
}

// Percentiles describe some waits, to within 2%. They mean nothing if Count is zero.
type Percentiles struct {
	Count         int
	P50, P95, Max time.Duration
	// LowerBounds counts the waits that are lower bounds. If there is any, so are P50, P95 and Max.
	LowerBounds int
}

// Hour is one hour of a Summary.
type Hour struct {
	Start        time.Time
	Jobs, Failed int
	Idle, Busy   time.Duration
}

// Summary sums up a profile's period.
func (r *Reader) Summary(ctx context.Context, p Period) (Summary, error) {
	now := time.Now()
	p.Since = p.Since.Truncate(time.Hour)
	if p.Until.IsZero() {
		p.Until = now.Add(time.Microsecond)
	}
	return read(ctx, r, func(q querier) (Summary, error) {
		hours, err := collect(q, (*hourRow).columns, `SELECT * FROM hours WHERE profile = ? AND start >= ? AND start < ?`,
			p.Profile, p.Since.UnixMicro(), p.Until.UnixMicro())
		if err != nil {
			return Summary{}, err
		}
		open, err := q.openWorkers()
		if err != nil {
			return Summary{}, err
		}
		t := tally{}
		for _, h := range hours {
			t.hour(h.profile, h.Start).add(&h)
		}
		for _, w := range open {
			w.Ended = now
			if now.Sub(w.heard) >= presumeEndedAfter {
				w.Ended = w.heard
			}
			t.addWorker(w.Worker, +1)
		}
		return t.summary(p)
	})
}

func (t tally) summary(p Period) (Summary, error) {
	s := Summary{Tiers: map[lifecycle.Tier]Percentiles{}}
	var waits histogram
	for _, h := range t {
		if h.profile != p.Profile || h.Start.Before(p.Since) || !h.Start.Before(p.Until) || h.Hour == (Hour{Start: h.Start}) {
			continue
		}
		s.Jobs += h.Jobs
		s.Failed += h.Failed
		s.Idle += h.Idle
		s.Busy += h.Busy
		s.Hours = append(s.Hours, h.Hour)
		if err := waits.add(h.waits); err != nil {
			return Summary{}, err
		}
	}
	slices.SortFunc(s.Hours, func(a, b Hour) int { return a.Start.Compare(b.Start) })

	for _, tier := range tiers[1:] {
		own := waits.describe(tier)
		if own.Count > 0 {
			s.Tiers[tier] = own
		}
	}
	s.Waits = waits.describe(tiers[:]...)
	return s, nil
}

// describe sums up the waits of some tiers.
func (h *histogram) describe(of ...lifecycle.Tier) Percentiles {
	counts := make([]int, buckets)
	lowerBounds := 0
	for cell, count := range h {
		row := cell / buckets
		if count == 0 || !slices.Contains(of, tiers[row%len(tiers)]) {
			continue
		}
		counts[cell%buckets] += count
		if row >= len(tiers) {
			lowerBounds += count
		}
	}
	p := percentiles(counts)
	p.LowerBounds = lowerBounds
	return p
}

// percentiles reads the nearest ranks from the counts of each bucket.
func percentiles(counts []int) (p Percentiles) {
	for _, count := range counts {
		p.Count += count
	}
	at := func(percent int) time.Duration {
		left := (p.Count*percent + 99) / 100
		return middleOf(slices.IndexFunc(counts, func(count int) bool { left -= count; return left <= 0 }))
	}
	p.P50 = at(50)
	p.P95 = at(95)
	p.Max = at(100)
	return p
}
