package history

import (
	"database/sql"
	"fmt"
	"time"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// lowerBoundVersion is the first version of the database that says whether a wait is a lower bound.
const lowerBoundVersion = 2

// jobFacts are what a job's usage is worked out from.
type jobFacts struct {
	key jobKey
	job Job
	// The worker's are zero if it has no row.
	workerExited, workerEnded time.Time
	workerCause               lifecycle.Cause
	endPresumed               bool
	// samples counts those whose CPUs were measured wholly within the job, and meanCPUs is their mean.
	samples  int
	meanCPUs float64
}

func (f *jobFacts) columns() []any {
	j := &f.job
	return []any{
		&f.key, &j.Profile, &j.Repository, &j.Workflow, &j.Runner, &j.Result,
		(*stamp)(&j.StartedAt), (*stamp)(&j.FinishedAt), (*stamp)(&j.Started), (*stamp)(&j.Ended), &j.Wait.Total, &j.Wait.LowerBound,
		(*stamp)(&f.workerExited), (*stamp)(&f.workerEnded), &f.workerCause, &f.endPresumed, &f.samples, &f.meanCPUs,
	}
}

const selectJobFacts = `
	SELECT jobs.key, jobs.profile, repository, workflow, runner, result, started_at, finished_at, started, jobs.ended, wait, %s,
		exited, workers.ended, coalesce(cause, ''), coalesce(presumed, 0), count(cpus), coalesce(avg(cpus), 0)
	FROM jobs LEFT JOIN workers ON workers.name = runner
		LEFT JOIN samples ON worker = workers.key AND time BETWEEN started + ?3 AND coalesce(jobs.ended, workers.ended)
	WHERE jobs.key >= ?1 AND jobs.key < ?2 GROUP BY jobs.key`

// measureJobs works out the usage of each job in a range of keys, in a database of any version.
func (q querier) measureJobs(version int, from, to jobKey, each func(*usageRow) error) error {
	lowerBound := "lower_bound"
	if version < lowerBoundVersion {
		lowerBound = "0"
	}
	return q.each(func(rows *sql.Rows) error {
		var f jobFacts
		if err := rows.Scan(f.columns()...); err != nil {
			return err
		}
		return each(f.usage())
	}, fmt.Sprintf(selectJobFacts, lowerBound), from, to, sampleEvery.Microseconds())
}

// usage returns what the job adds to the sums.
func (f *jobFacts) usage() *usageRow {
	j := &f.job
	file, _ := splitWorkflow(j.Workflow)
	row := &usageRow{usageKey: usageKey{perJob, f.key, j.Profile, j.Repository, file}}
	row.jobs = 1
	ended := !j.Ended.IsZero() || !f.workerEnded.IsZero()
	switch {
	case j.Result == "failed":
		row.failed = 1
	case j.Result == "" && ended:
		row.noResult = 1
	}
	ran, ranKnown := f.runTime()
	cpu, cpuKnown := cpuTime(ran, f.samples, f.meanCPUs)
	row.worker = newTimeSum(ran, ranKnown)
	row.cpu = newTimeSum(cpu, ranKnown && cpuKnown)
	if j.Wait.Total != nil {
		row.waits = appendCount(nil, cellOf(j.Wait, ""), 1)
	}
	return row
}

// runTime returns for how long the job had a worker. If that is not known, it returns the least that it can be.
func (f *jobFacts) runTime() (ran time.Duration, known bool) {
	j := &f.job
	if j.Runner == "" && j.StartedAt.IsZero() {
		return 0, j.Result == "canceled" || j.Result == github.ResultLapsed
	}
	// Such a worker exited while no manager ran, so this host's times say when that was noticed.
	exitUnseen := f.workerCause == lifecycle.CauseAbandoned && f.workerExited.IsZero()
	if onHost, ok := between(j.Started, j.Ended); ok && !exitUnseen {
		return onHost, true
	}
	if onGitHub, ok := between(j.StartedAt, j.FinishedAt); ok {
		return onGitHub, true
	}
	if untilRemoved, ok := between(j.Started, f.workerEnded); ok && !exitUnseen {
		return untilRemoved, !f.endPresumed
	}
	return 0, false
}

// between returns the time from one moment to another, unless one is unknown or the clock stepped between them.
func between(from, to time.Time) (time.Duration, bool) {
	d := to.Sub(from)
	return d, !from.IsZero() && !to.IsZero() && d >= 0 && d <= longestSpan
}

// cpuTime estimates the CPU time of a run from its samples. If they miss much of it, it returns that of the sampled part.
func cpuTime(ran time.Duration, samples int, meanCPUs float64) (cpu time.Duration, known bool) {
	if samples == 0 {
		return 0, ran == 0
	}
	sampled := time.Duration(samples) * sampleEvery
	// Every run has a start and an end that no sample covers, and a busy host skips a few.
	allowed := 3*sampleEvery + ran/10
	if ran-sampled > allowed {
		return time.Duration(meanCPUs * float64(sampled)), false
	}
	return time.Duration(meanCPUs * float64(ran)), true
}
