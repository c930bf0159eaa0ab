package history

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// tiers are those that a histogram tells apart, in their stored order. Any other counts as the first.
var tiers = [...]lifecycle.Tier{"", lifecycle.TierHot, lifecycle.TierStopped, lifecycle.TierCold}

const (
	// Each bucket of waits is this much wider than the one before. The first
	// holds those under a millisecond, and the last those above 60 days.
	bucketGrowth = 1.03
	buckets      = 760
)

func bucketOf(wait time.Duration) int {
	if wait < time.Millisecond {
		return 0
	}
	return min(buckets-1, 1+int(math.Round(math.Log(float64(wait)/float64(time.Millisecond))/math.Log(bucketGrowth))))
}

func middleOf(bucket int) time.Duration {
	if bucket == 0 {
		return 0
	}
	return time.Duration(math.Pow(bucketGrowth, float64(bucket-1)) * float64(time.Millisecond))
}

// histogram counts waits by tier and bucket: first the exact ones, then the lower bounds.
type histogram [2 * len(tiers) * buckets]int

// cellOf returns where a histogram counts a wait whose total is known.
func cellOf(wait Wait, tier lifecycle.Tier) int {
	cell := bucketOf(*wait.Total) + buckets*max(0, slices.Index(tiers[:], tier))
	if wait.LowerBound {
		cell += len(tiers) * buckets
	}
	return cell
}

// appendCount encodes a count. An encoded histogram is any number of them, to be added up.
func appendCount(encoded []byte, cell, count int) []byte {
	return binary.AppendVarint(binary.AppendVarint(encoded, int64(cell)), int64(count))
}

func (h *histogram) add(encoded []byte) error {
	for d := (decoder{rest: encoded}); len(d.rest) > 0; {
		cell := d.number()
		count := d.number()
		if d.malformed || cell < 0 || cell >= int64(len(h)) {
			return errMalformed
		}
		h[cell] += int(count)
	}
	return nil
}

func (h *histogram) encode() (encoded []byte) {
	for cell, count := range h {
		if count > 0 {
			encoded = appendCount(encoded, cell, count)
		}
	}
	return encoded
}

// hourRow is a row of hours, or a change to one.
type hourRow struct {
	Hour
	profile string
	waits   []byte
}

// columns are in the table's order.
func (h *hourRow) columns() []any {
	return []any{&h.profile, (*stamp)(&h.Start), &h.Jobs, &h.Failed, &h.Idle, &h.Busy, &h.waits}
}

func (h *hourRow) add(other *hourRow) {
	h.Jobs += other.Jobs
	h.Failed += other.Failed
	h.Idle += other.Idle
	h.Busy += other.Busy
	h.waits = append(h.waits, other.waits...)
}

type hourKey struct {
	profile string
	start   int64
}

// A tally sums up jobs and ended workers by profile and hour, so that a summary reads no job.
type tally map[hourKey]*hourRow

func (t tally) hour(profile string, at time.Time) *hourRow {
	start := at.Truncate(time.Hour)
	key := hourKey{profile, start.Unix()}
	if t[key] == nil {
		t[key] = &hourRow{profile: profile, Hour: Hour{Start: start}}
	}
	return t[key]
}

// addJob counts a job in, with a sign of +1, or out again, with -1.
func (t tally) addJob(j *jobRow, sign int) {
	h := t.hour(j.Profile, j.key.time())
	h.Jobs += sign
	if j.Result == "failed" {
		h.Failed += sign
	}
	if j.Wait.Total != nil {
		h.waits = appendCount(h.waits, cellOf(j.Wait, j.Tier), sign)
	}
}

// longestSpan is more than a worker can be idle or busy for, so a longer time is a step of the clock.
const longestSpan = 30 * 24 * time.Hour

// addWorker counts a worker in or out, if it has ended.
func (t tally) addWorker(w Worker, sign time.Duration) {
	if w.Ended.IsZero() {
		return
	}
	spread := func(from, to time.Time, add func(*hourRow, time.Duration)) {
		if to.Sub(from) > longestSpan {
			return
		}
		for !from.IsZero() && from.Before(to) {
			next := earliest(from.Truncate(time.Hour).Add(time.Hour), to)
			add(t.hour(w.Profile, from), sign*next.Sub(from))
			from = next
		}
	}
	end := earliest(w.Exited, w.Ended)
	if w.Cause == lifecycle.CauseAbandoned && w.Exited.IsZero() {
		end = timing.Latest(w.Launched, w.JobStarted) // it exited at some time while no manager ran
	}
	spread(w.Launched, earliest(w.JobStarted, end), func(h *hourRow, d time.Duration) { h.Idle += d })
	spread(w.JobStarted, end, func(h *hourRow, d time.Duration) { h.Busy += d })
}

// save adds the tally to the stored sums.
func (t tally) save(q querier) error {
	for _, h := range t {
		stored, err := first(q, (*hourRow).columns, `SELECT * FROM hours WHERE profile = ? AND start = ?`, h.profile, stamp(h.Start))
		if err != nil {
			return err
		}
		if stored != nil {
			h.add(stored)
		}
		var waits histogram
		if err := waits.add(h.waits); err != nil {
			return err
		}
		h.waits = waits.encode()
		if _, err := q.put("hours", h.columns()); err != nil {
			return err
		}
	}
	return nil
}
