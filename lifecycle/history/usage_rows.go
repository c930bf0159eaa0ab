package history

import "time"

// usageVersion is the first version of the database that has the table usage.
const usageVersion = 4

// A usageKey says which jobs a row of usage sums up.
type usageKey struct {
	grain grain
	// start is the job's key, or the first key of the day or month.
	start                         jobKey
	profile, repository, workflow string
}

// usageRow is a row of usage.
type usageRow struct {
	usageKey
	usageCounts
}

// columns are in the table's order, with the key first.
func (r *usageRow) columns() []any {
	return []any{
		&r.grain, &r.start, &r.profile, &r.repository, &r.workflow,
		&r.jobs, &r.failed, &r.noResult, &r.worker.millis, &r.worker.missing, &r.cpu.millis, &r.cpu.missing, &r.waits,
	}
}

// usageCounts are the figures of some jobs. They are whole numbers, so that a job can be taken out again exactly.
type usageCounts struct {
	jobs, failed int
	// noResult counts the jobs that ended, and whose result nobody told.
	noResult    int
	worker, cpu timeSum
	// waits is an encoded histogram, without tiers.
	waits []byte
}

// add counts other jobs in.
func (c *usageCounts) add(other *usageCounts) {
	c.jobs += other.jobs
	c.failed += other.failed
	c.noResult += other.noResult
	c.worker.add(other.worker)
	c.cpu.add(other.cpu)
	c.waits = append(c.waits, other.waits...)
}

// negated returns the counts that take these out of a sum.
func (c *usageCounts) negated() (*usageCounts, error) {
	var waits histogram
	if err := waits.add(c.waits); err != nil {
		return nil, err
	}
	n := &usageCounts{jobs: -c.jobs, failed: -c.failed, noResult: -c.noResult, worker: c.worker.negated(), cpu: c.cpu.negated()}
	for cell, count := range &waits {
		if count != 0 {
			n.waits = appendCount(n.waits, cell, -count)
		}
	}
	return n, nil
}

// A timeSum adds up jobs' times. A time.Duration could not hold a few years of a large host's CPUs.
type timeSum struct {
	millis int64
	// missing counts the jobs whose time is wholly or partly left out.
	missing int
}

func newTimeSum(d time.Duration, known bool) timeSum {
	s := timeSum{millis: d.Milliseconds()}
	if !known {
		s.missing = 1
	}
	return s
}

func (s *timeSum) add(other timeSum) {
	s.millis += other.millis
	s.missing += other.missing
}

func (s *timeSum) negated() timeSum { return timeSum{-s.millis, -s.missing} }
