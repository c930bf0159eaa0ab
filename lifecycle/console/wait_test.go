package console_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

func TestWaitsAreShownAsWhatTheyAre(t *testing.T) {
	f := newFleet(t, recorded(t, func(_ *testing.T, store *history.Store) {
		now := time.Now()
		late := &run{store: store, profile: "linux-small", job: github.Job{ID: "late", AssignedAt: now}}
		store.Observe(lifecycle.Event{Time: now, Kind: lifecycle.JobAssigned, Profile: late.profile, Scope: scope, Job: late.job, MayHaveQueued: true})
		late.start(lifecycle.TierCold, 0, time.Second, 36*time.Second).end(time.Minute, "succeeded", lifecycle.CauseFinished, 0)

		told := assign(store, "linux-small", github.Job{ID: "told", QueuedAt: now.Add(-169 * time.Second)}, now)
		told.start(lifecycle.TierStopped, 0, time.Second, 36*time.Second).end(time.Minute, "succeeded", lifecycle.CauseFinished, 0)

		untaken := assign(store, "linux-small", github.Job{ID: "untaken"}, now)
		untaken.job.Result = github.ResultLapsed
		untaken.job.FinishedAt = now.Add(5 * time.Minute)
		untaken.tell(untaken.job.FinishedAt, lifecycle.JobCompleted)
	}))
	assertShows(t, f.read(t, "/jobs"), "36s+ 1m 00s", "3m 25s 1m 00s", "untaken lapsed")
	assertShows(t, f.read(t, "/jobs/late"), "Waited 36s+", "may have waited on GitHub first")
	assertShows(t, f.read(t, "/jobs/told"), "Waited 3m 25s for", "Queued on GitHub 2m 49s")
	assertShows(t, f.read(t, "/jobs/untaken"), "1 assignment lapsed")
	assert.Regexp(t, `Median wait [\d.]+s\+ p95 3m \d+s\+\. 1 of 2 may .* stopped 1 3m \d+s 3m .* cold 1 [\d.]+s\+ `, f.read(t, "/profiles/linux-small"))
}
