package schedules_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/schedules"
	"github.com/pitcrew/pitcrew/internal/schedules/resttest"
)

// sixOn is 06:00 on a day of January 2000.
func sixOn(day int) time.Time { return time.Date(2000, 1, day, 6, 0, 0, 0, time.UTC) }

func (s *site) healthAt(t *testing.T, at time.Time, repo string) schedules.Health {
	t.Helper()
	time.Sleep(time.Until(at))
	res, err := s.Status(t.Context(), schedules.StatusRequest{Target: repo, Workflow: "daily"})
	require.NoError(t, err)
	require.Empty(t, res.Problems)
	require.Len(t, res.Schedules, 1)
	assert.Contains(t, res.Note, "guess")
	return res.Schedules[0]
}

func TestStatusTellsLateFromDroppedFromOverdue(t *testing.T) {
	onSite(t, resttest.Options{}, func(t *testing.T, s *site) {
		pushFile(s.app, "daily.yml", cronFile("0 6 * * *"))
		for day, late := range map[int]time.Duration{1: time.Minute, 2: 5 * time.Hour, 4: 2 * time.Minute, 5: 3 * time.Minute} {
			s.app.AddRun(resttest.Run{Workflow: "daily.yml", Created: sixOn(day).Add(late), Conclusion: "failure"})
		}
		s.app.AddRun(resttest.Run{Workflow: "daily.yml", Created: sixOn(6), Event: "workflow_dispatch"})

		h := s.healthAt(t, sixOn(7).Add(30*time.Minute), appRepo)
		assert.Equal(t, &schedules.Slots{
			Since: sixOn(1).Add(-6 * time.Hour), Due: 7, Ran: 4, Dropped: 1, Overdue: 1, LastMissed: sixOn(6),
			Delay: &schedules.Delay{P50Seconds: 120, P90Seconds: 18000, MaxSeconds: 18000},
		}, h.Slots)
		assert.Equal(t, sixOn(5), h.Runs[0].Slot)
		assert.Equal(t, []schedules.Concern{
			{Kind: schedules.ConcernFailed, Message: "its last run ended with failure: " + h.Runs[0].URL},
			{Kind: schedules.ConcernOverdue, Message: "no run yet for 1 of its slots, the last at 2000-01-06 06:00 UTC"},
			{Kind: schedules.ConcernDropped, Message: "probably no run for 1 of its 7 slots"},
		}, h.Concerns)
	})
}

func TestRunsThatArriveTogetherDropNothing(t *testing.T) {
	onSite(t, resttest.Options{}, func(t *testing.T, s *site) {
		pushFile(s.app, "daily.yml", cronFile("0 6 * * *"))
		s.app.AddRun(resttest.Run{Workflow: "daily.yml", Created: sixOn(2).Add(time.Minute)})
		s.app.AddRun(resttest.Run{Workflow: "daily.yml", Created: sixOn(2).Add(2 * time.Minute)})
		h := s.healthAt(t, sixOn(2).Add(3*time.Hour), appRepo)
		assert.Equal(t, 2, h.Slots.Ran)
		assert.Empty(t, h.Concerns)
	})
}

func TestOnlySlotsOfALiveCronCount(t *testing.T) {
	daily := cronFile("0 6 * * *")
	for name, c := range map[string]struct {
		first string
		then  func(*resttest.Repo) // on the 5th, just after its slot
		due   int
	}{
		"added":          {"", func(r *resttest.Repo) { pushFile(r, "daily.yml", daily) }, 2},
		"scheduled":      {"on: push\n" + oneJob, func(r *resttest.Repo) { pushFile(r, "daily.yml", daily) }, 2},
		"cron changed":   {cronFile("0 6 1 7 *"), func(r *resttest.Repo) { pushFile(r, "daily.yml", daily) }, 2},
		"resumed":        {daily, func(r *resttest.Repo) { r.SetState("daily.yml", "active") }, 2},
		"another change": {daily, func(r *resttest.Repo) { pushFile(r, "daily.yml", "# owner: sam\n"+daily) }, 7},
		"merged late": {cronFile("0 6 1 7 *"), func(r *resttest.Repo) {
			r.Push(resttest.Commit{Files: map[string]string{resttest.Dir + "daily.yml": daily}, Written: sixOn(2)})
		}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			onSite(t, resttest.Options{}, func(t *testing.T, s *site) {
				if c.first != "" {
					pushFile(s.app, "daily.yml", c.first)
				}
				time.Sleep(time.Until(sixOn(5).Add(time.Minute)))
				c.then(s.app)
				slots := s.healthAt(t, sixOn(7).Add(2*time.Hour), appRepo).Slots
				assert.Equal(t, c.due, slots.Due)
				assert.Equal(t, c.due, slots.Overdue)
				assert.Nil(t, slots.Delay)
			})
		})
	}
}

func TestRunsPastGitHubsCapAreNotDropped(t *testing.T) {
	onSite(t, resttest.Options{}, func(t *testing.T, s *site) {
		pushFile(s.app, "daily.yml", cronFile("* * * * *")) // which GitHub runs every five minutes
		at := time.Now()
		for range 1100 {
			at = at.Add(5 * time.Minute)
			s.app.AddRun(resttest.Run{Workflow: "daily.yml", Created: at})
		}
		h := s.healthAt(t, at, appRepo)
		assert.True(t, h.Slots.Truncated)
		assert.Equal(t, 999, h.Slots.Due)
		assert.Len(t, h.Runs, 10)
		assert.Empty(t, h.Concerns)
	})
}

func TestStatusWarnsOfInactivityOnlyWhereItApplies(t *testing.T) {
	onSite(t, resttest.Options{}, func(t *testing.T, s *site) {
		public := s.gh.AddRepo("acme/open", resttest.RepoOptions{Public: true})
		pushFile(public, "daily.yml", cronFile("0 6 1 7 *"))
		pushFile(s.app, "daily.yml", cronFile("0 6 1 7 *"))
		old := public.AddRun(resttest.Run{Workflow: "daily.yml"})
		start := time.Now()

		assert.Empty(t, s.healthAt(t, start.Add(45*aDay), "acme/open").Concerns)
		h := s.healthAt(t, start.Add(50*aDay), "acme/open")
		assert.WithinDuration(t, start.Add(60*aDay), h.DisablesAt, 0)
		assert.Contains(t, fmt.Sprint(h.Concerns), "inactivity false GitHub may disable it from 2000-03-01")
		assert.Equal(t, old, h.Schedule.LastRun.ID)
		assert.Empty(t, s.healthAt(t, time.Now(), appRepo).Concerns)

		public.SetState("daily.yml", "disabled_inactivity")
		h = s.healthAt(t, start.Add(70*aDay), "acme/open")
		assert.Nil(t, h.Slots)
		assert.Contains(t, fmt.Sprint(h.Concerns), "disabled false GitHub disabled it")
	})
}

func TestUnreadableRunsAreNotMissedRuns(t *testing.T) {
	onSite(t, resttest.Options{}, func(t *testing.T, s *site) {
		pushFile(s.app, "daily.yml", cronFile("0 6 * * *"))
		time.Sleep(3 * aDay)
		s.spoil("/runs", 99, answering(500, ""))
		res, err := s.Status(t.Context(), schedules.StatusRequest{Target: "acme"})
		require.NoError(t, err)
		assert.Nil(t, res.Schedules[0].Slots)
		assert.Len(t, res.Problems, 1)

		listed, _ := s.list(t, schedules.ListRequest{Target: appRepo})
		assert.Len(t, listed.Schedules, 1)
		assert.Len(t, listed.Problems, 1)
	})
}

func TestStatusRefusesWhatItCannotAnswer(t *testing.T) {
	s := newSite(t, resttest.Options{})
	for _, req := range []schedules.StatusRequest{
		{Target: appRepo, Days: 91}, {Target: appRepo, Days: -1}, {Target: appRepo, GraceMinutes: -1}, {Target: "acme", Workflow: "daily"},
	} {
		_, err := s.Status(t.Context(), req)
		require.ErrorIs(t, err, schedules.ErrInvalid, "%+v", req)
	}
}
