package plan

import (
	"fmt"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

const (
	// quotaLife is how long a job's measurement stands. Others' deletions can hide its writes from the free space.
	quotaLife = time.Minute
	// pauseFactor is how many times as long as a measurement took the next one waits, at least.
	pauseFactor = 4
)

// A Quota holds one job to its resources.disk. The job is measured when the disk
// has lost as much as the job has left, and otherwise now and then.
type Quota struct {
	// Limit is in bytes. Zero means none.
	Limit int64

	written   int64
	fallen    int64 // the watch's, when the last measurement began
	began     time.Time
	notBefore time.Time
	measuring bool
}

// NewQuota returns the quota of a job that has just been seen. What the disk has
// lost since the watch last looked may be its doing.
func NewQuota(limit int64, d *DiskWatch, now time.Time) *Quota {
	return &Quota{Limit: limit, fallen: d.fallen, began: now}
}

// Relax takes in the profile's limit as it is now. A tighter one is only for later jobs, so that a reload ends none.
func (q *Quota) Relax(limit int64) {
	if q.Limit > 0 && (limit == 0 || limit > q.Limit) {
		q.Limit = limit
	}
}

// slack is how much more the disk can lose before the job may be over its limit.
func (q *Quota) slack(d *DiskWatch) int64 { return q.Limit - q.written - (d.fallen - q.fallen) }

// Due reports whether the job should be measured now.
func (q *Quota) Due(d *DiskWatch, now time.Time) bool {
	if q.measuring || now.Before(q.notBefore) {
		return false
	}
	return q.slack(d) < 0 || now.Sub(q.began) >= quotaLife
}

// Begin notes that the job is being measured.
func (q *Quota) Begin(d *DiskWatch, now time.Time) {
	q.measuring = true
	q.fallen = d.fallen
	q.began = now
}

// Measured takes in what a job has written. It returns nil unless the job must end.
func (q *Quota) Measured(w *Worker, written int64, err error, now time.Time) *Verdict {
	q.measuring = false
	q.notBefore = now.Add(pauseFactor * now.Sub(q.began))
	if err != nil {
		return nil
	}
	q.written = written
	if q.Limit == 0 || written <= q.Limit {
		return nil
	}
	return &Verdict{w, lifecycle.CauseOutOfDisk, fmt.Sprintf(
		"the worker wrote %s, and resources.disk is %s: write less, or raise resources.disk", size(written), size(q.Limit))}
}
