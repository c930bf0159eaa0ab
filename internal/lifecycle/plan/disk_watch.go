package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/lifecycle"
)

const (
	maxDiskReserve = 1 << 30
	// diskLead is about how long it takes to measure the jobs, and kill one.
	diskLead = 3 * time.Second
	// fastestWrite is in bytes a second. Looks are timed for a job that writes so fast.
	fastestWrite                     = 1 << 30
	minDiskInterval, maxDiskInterval = 250 * time.Millisecond, 30 * time.Second
	// measurementLife is how long a measurement stands while the disk is running out, if the free space stays the same.
	measurementLife = time.Minute
	// A baseline with fewer than roomyReserves free might come after most of what a
	// job has written. It replaces only one that is older than baselineLife.
	roomyReserves = 6
	baselineLife  = 10 * time.Minute
	// baselineDelay allows for a reading that a job's start has called for, and that comes a little after it.
	baselineDelay = 10 * time.Second
)

// DiskReserve returns the free space below which a job may be ended, for a
// min_free_disk. A high floor only keeps workers from starting. Zero means never.
func DiskReserve(floor int64) int64 { return min(max(floor/2, 0), maxDiskReserve) }

// A DiskWatch finds the job that is filling a host's disk.
//
// Free space is cheap to read, and what a job has written is not. So the jobs are
// measured only when the free space has halved, which gives a baseline, and when it is
// short. Of the jobs that still write, the one that has grown most since the baseline
// is filling the disk, unless more has gone to whatever else writes there.
type DiskWatch struct {
	// Reserve is from [DiskReserve].
	Reserve int64

	level level
	// failures counts the readings in a row that have failed, up to ten.
	failures int
	// fallen adds up every fall of the free space.
	fallen int64
	base   baseline
	// recent is the last measurement since the baseline at which the disk was not running out. It may be zero.
	recent baseline
	// disk is the [backend.DiskUse.Disk] that the baseline is of.
	disk string
	// lastMeasured is the level at which the last measurement began, and peak the most that has been free since.
	lastMeasured level
	peak         int64
}

// A baseline is the disk at an earlier time.
type baseline struct {
	at time.Time // zero if there is none
	// What has been deleted since must hide nobody's writes. So free also counts what
	// the manager has deleted, and peak is the most that has been free.
	free, peak int64
	// written has what jobs had written. A worker that began later had written nothing.
	written map[*Worker]int64
	// late reports that jobs had begun, and were not measured. They may have grown by more than the disk has lost since.
	late bool
}

func (b baseline) writtenBy(w *Worker) (written int64, known bool) {
	written, known = b.written[w]
	if known || w.Adopted() {
		return written, known
	}
	firstWrite := w.Created
	if spec := w.Revision.Spec; spec.Preinstall.Script == "" && spec.Prerun.Script == "" {
		firstWrite = cmp.Or(w.progress.startedAt, w.Created)
	}
	return 0, b.at.Sub(firstWrite) < baselineDelay
}

// NoteFree takes in the free space. With empty set, the host has no workers, so that is a baseline.
func (d *DiskWatch) NoteFree(free int64, empty bool, now time.Time) {
	if d.level.known() {
		d.fallen += max(d.level.free-free, 0)
	}
	d.failures = 0
	d.level = d.level.after(free, now, diskLead/3)
	d.peak = max(d.peak, free)
	if empty || d.base.at.IsZero() {
		d.resetBaseline(map[*Worker]int64{})
		d.base.late = !empty
		d.disk = ""
		d.peak = free
	}
	for w, written := range d.base.written {
		if w.Gone() {
			d.Freed(written)
			delete(d.base.written, w)
		}
	}
	d.base.peak = max(d.base.peak, free)
}

// Unknown notes that the free space could not be read.
func (d *DiskWatch) Unknown() {
	d.level = level{}
	d.failures = min(d.failures+1, 10)
	d.ExpireMeasurement()
}

// Freed notes that the manager has deleted some bytes, such as caches.
func (d *DiskWatch) Freed(bytes int64) { d.base.free += bytes }

func (d *DiskWatch) resetBaseline(written map[*Worker]int64) {
	d.base = baseline{at: d.level.at, free: d.level.free, written: written}
	d.recent = baseline{}
}

// RunningOut reports whether the disk is about to be full.
func (d *DiskWatch) RunningOut() bool { return d.level.runningOut(d.Reserve, diskLead) }

// Enough returns the free space at which the disk is not running out at any speed.
func (d *DiskWatch) Enough() int64 { return (earlyReserves + 1) * d.Reserve }

// MeasurementDue reports whether the host's jobs should all be measured now.
func (d *DiskWatch) MeasurementDue(jobs []*Worker, now time.Time) bool {
	if d.Reserve == 0 || !d.level.known() || len(jobs) == 0 {
		return false
	}
	free := d.level.free
	stale := now.Sub(d.lastMeasured.at) >= measurementLife
	if d.RunningOut() {
		return stale || d.peak-free >= d.Reserve/8 || (free == 0 && d.lastMeasured.free > 0)
	}
	unknown := slices.ContainsFunc(jobs, func(w *Worker) bool {
		_, known := d.base.writtenBy(w)
		return !known
	})
	outdated := free < roomyReserves*d.Reserve && (d.mayResetBaseline(now) || d.peak-free >= d.Reserve/64)
	return free < d.peak/2 || (stale && (unknown || outdated))
}

func (d *DiskWatch) mayResetBaseline(now time.Time) bool {
	old := now.Sub(d.base.at) >= baselineLife
	return d.level.free >= roomyReserves*d.Reserve || (old && d.level.free >= 2*d.Reserve && !d.RunningOut())
}

// BeginMeasurement notes that the jobs are being measured.
func (d *DiskWatch) BeginMeasurement() {
	d.lastMeasured = d.level
	d.peak = d.level.free
}

// ExpireMeasurement makes the last measurement count as stale.
func (d *DiskWatch) ExpireMeasurement() { d.lastMeasured = level{} }

// Measured takes in what each job has written, once NoteFree has the free space just
// after that. It returns the job that must end, or nil.
func (d *DiskWatch) Measured(uses map[*Worker]backend.DiskUse, now time.Time) *Verdict {
	if !d.level.known() {
		return nil
	}
	written, disk := onFullestDisk(uses, d.disk)
	// What another disk had free says nothing about who has filled this one.
	if d.mayResetBaseline(now) || disk != d.disk {
		d.resetBaseline(written)
		d.disk = disk
		return nil
	}

	fall := max(d.base.free, d.base.peak) - d.level.free
	outside := fall
	var filler *Worker
	var most int64
	for w, bytes := range written {
		before, known := d.base.writtenBy(w)
		if !known {
			d.base.written[w] = bytes
			continue
		}
		growth := bytes - before
		// Far more than the disk has lost is not on the disk, but in sparse or cloned files.
		sparse := growth > 2*fall && !d.base.late
		if sparse || w.Gone() {
			continue
		}
		outside -= growth
		if d.hasStopped(w, written) {
			continue
		}
		if growth > most || (growth == most && filler != nil && w.Name < filler.Name) {
			filler = w
			most = growth
		}
	}
	if !d.RunningOut() {
		d.recent = baseline{at: d.level.at, free: d.level.free, written: written}
		return nil
	}
	// Two reserves are at most min_free_disk. To end a job that has added next to nothing would save nobody.
	if d.level.free >= 2*d.Reserve || filler == nil || most < max(outside, d.Reserve/8) {
		return nil
	}
	return &Verdict{filler, lifecycle.CauseOutOfDisk, fmt.Sprintf(
		"the host's disk had %s left, and this worker was filling it (%s written): write less, or give the host more disk",
		size(d.level.free), size(written[filler]))}
}

// onFullestDisk returns what each job has written to the fullest disk, and its name.
// That is the one that was fullest before, unless a job was measured against another.
func onFullestDisk(uses map[*Worker]backend.DiskUse, before string) (written map[*Worker]int64, disk string) {
	disk = before
	for _, use := range uses {
		if use.Disk != before {
			disk = use.Disk
		}
	}
	written = map[*Worker]int64{}
	for w, use := range uses {
		if use.Disk == disk {
			written[w] = use.Written - use.Elsewhere
		}
	}
	return written, disk
}

// hasStopped reports whether a job has written less than a quarter of an even share of what the disk has lost lately.
func (d *DiskWatch) hasStopped(w *Worker, written map[*Worker]int64) bool {
	before, measured := d.recent.written[w]
	share := max(d.recent.free-d.level.free, 0) / int64(len(written))
	return measured && written[w]-before <= share/4
}

// CheckInterval returns how long the next look at the free space can wait, given the jobs that have a limit and how long a look takes.
func (d *DiskWatch) CheckInterval(quotas []*Quota, cost time.Duration) time.Duration {
	if !d.level.known() {
		return min(time.Duration(d.failures*d.failures)*time.Second, maxDiskInterval)
	}
	slack := int64(1 << 62)
	if d.Reserve > 0 {
		slack = d.level.free - earlyReserves*d.Reserve
	}
	for _, q := range quotas {
		slack = min(slack, q.slack(d))
	}
	// A look that needs a container gets a rest, but never so long that the reserve could be gone.
	least := min(max(pauseFactor*cost, minDiskInterval), diskLead/2)
	// Where a look costs next to nothing, it also catches a job that takes all the room in one call.
	most := min(max(100*cost, time.Second), maxDiskInterval)
	return timeToUse(slack, fastestWrite, least, most)
}
