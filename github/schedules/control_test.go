package schedules_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/schedules"
	"github.com/pitcrew/pitcrew/internal/schedules/resttest"
)

func TestPauseAndResumeAreIdempotent(t *testing.T) {
	onSite(t, resttest.Options{}, func(t *testing.T, s *site) {
		const file = "odd #1?%2F.yml"
		pushFile(s.app, file, cronFile("7 1 * * *"))
		names := []string{file, resttest.Dir + file, strings.TrimSuffix(file, ".yml")}
		for i, name := range names {
			res, err := s.Pause(t.Context(), schedules.PauseRequest{Repository: appRepo, Workflow: name})
			require.NoError(t, err)
			assert.Equal(t, schedules.PauseResult{
				Repository: appRepo, Workflow: file, State: schedules.StatePaused, Changed: i == 0, Triggers: []string{"workflow_dispatch"},
			}, res)
			assert.Equal(t, "disabled_manually", s.app.State(file))
		}
		for i, name := range names {
			res, err := s.Resume(t.Context(), schedules.ResumeRequest{Repository: appRepo, Workflow: name})
			require.NoError(t, err)
			assert.Equal(t, i == 0, res.Changed)
			assert.Equal(t, schedules.StateActive, res.State)
			assert.Equal(t, "active", s.app.State(file))
		}
		assert.Equal(t, 2, s.gh.Stats().Writes)
	})
}

func TestPauseSurvivesARaceAndALostReply(t *testing.T) {
	onSite(t, resttest.Options{}, func(t *testing.T, s *site) {
		pushFile(s.app, "a.yml", cronFile("7 1 * * *"))
		req := schedules.PauseRequest{Repository: appRepo, Workflow: "a"}
		s.spoil("/disable", 1, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			s.app.SetState("a.yml", "disabled_manually")
			next.ServeHTTP(w, r)
		})
		res, err := s.Pause(t.Context(), req)
		require.NoError(t, err)
		assert.False(t, res.Changed)

		s.app.SetState("a.yml", "active")
		s.spoil("/disable", 1, losingReply)
		res, err = s.Pause(t.Context(), req)
		require.NoError(t, err)
		assert.True(t, res.Changed)
	})
}

func TestOnlyTheScheduleThatIsMeantIsTouched(t *testing.T) {
	onSite(t, resttest.Options{}, func(t *testing.T, s *site) {
		pushFile(s.app, "ci.yml", "on: push\n"+oneJob)
		pushFile(s.app, "twin.yml", cronFile("7 1 * * *"))
		pushFile(s.app, "twin.yaml", cronFile("7 1 * * *"))
		for name, want := range map[string]string{"ci": "has no schedule", "twin": "give the extension", "twine": `it has ["ci.yml"`} {
			_, err := s.Pause(t.Context(), schedules.PauseRequest{Repository: appRepo, Workflow: name})
			require.ErrorContains(t, err, want)
		}
		assert.Zero(t, s.gh.Stats().Writes)
	})
}

func TestFireChecksInputs(t *testing.T) {
	onSite(t, resttest.Options{}, func(t *testing.T, s *site) {
		repo := s.gh.AddRepo("acme/old", resttest.RepoOptions{DefaultBranch: "trunk"})
		pushFile(repo, "a.yml", `on:
  schedule: [cron: 7 1 * * *]
  workflow_dispatch:
    inputs:
      region: {type: choice, required: true, options: [eu, us]}
      dry: {type: boolean}
      count: {type: number}
`+oneJob)
		req := schedules.FireRequest{Repository: "acme/old", Workflow: "a"}
		for want, inputs := range map[string]map[string]string{
			"is required":       nil,
			`["eu" "us"]`:       {"region": "moon"},
			"true or false":     {"region": "eu", "dry": "yes"},
			"must be a number":  {"region": "eu", "count": "many"},
			`no input "colour"`: {"region": "eu", "colour": "red"},
		} {
			req.Inputs = inputs
			_, err := s.Fire(t.Context(), req)
			require.ErrorIs(t, err, schedules.ErrInvalid)
			require.ErrorContains(t, err, want)
		}
		req.Inputs = map[string]string{"region": "eu", "dry": "true"}
		res, err := s.Fire(t.Context(), req)
		require.NoError(t, err)
		runs := repo.Runs("a.yml")
		require.Len(t, runs, 1)
		assert.Equal(t, runs[0].ID, res.Run.ID)
		assert.Equal(t, req.Inputs, runs[0].Inputs)
		assert.Equal(t, "trunk", runs[0].Branch)

		repo.SetState("a.yml", "disabled_manually")
		_, err = s.Fire(t.Context(), req)
		require.ErrorContains(t, err, "resume it first")
	})
}

func TestFireWaitsForItsOwnRun(t *testing.T) {
	for _, server := range []string{"gives details", "ignores the wish", "refuses the wish"} {
		t.Run(server, func(t *testing.T) {
			o := resttest.Options{NoRunDetails: server != "gives details", RunAppears: 9 * time.Second, RunTakes: time.Hour, Conclusion: "failure"}
			onSite(t, o, func(t *testing.T, s *site) {
				pushFile(s.app, "a.yml", cronFile("7 1 * * *"))
				if server == "refuses the wish" {
					s.spoil("/dispatches", 1, answering(422, `{"message": "return_run_details is not a permitted key"}`))
				}
				s.app.AddRun(resttest.Run{Workflow: "a.yml", Event: "workflow_dispatch"})
				s.app.AddRun(resttest.Run{Workflow: "a.yml", Event: "workflow_dispatch", Actor: "kim", Created: time.Now().Add(time.Second)})
				res, err := s.Fire(t.Context(), schedules.FireRequest{Repository: appRepo, Workflow: "a", Wait: true})
				require.NoError(t, err)
				runs := s.app.Runs("a.yml")
				require.Len(t, runs, 3)
				assert.Equal(t, runs[2].ID, res.Run.ID)
				assert.Equal(t, "failure", res.Run.Conclusion)
			})
		})
	}
}

func TestFireDoesNotGuessBetweenTwoRuns(t *testing.T) {
	onSite(t, resttest.Options{NoRunDetails: true}, func(t *testing.T, s *site) {
		pushFile(s.app, "a.yml", cronFile("7 1 * * *"))
		s.app.AddRun(resttest.Run{Workflow: "a.yml", Event: "workflow_dispatch", Created: time.Now().Add(time.Second)})
		_, err := s.Fire(t.Context(), schedules.FireRequest{Repository: appRepo, Workflow: "a", Wait: true})
		require.ErrorContains(t, err, "fired together")
	})
}

func TestAWaitThatIsCutShortStillNamesTheRun(t *testing.T) {
	onSite(t, resttest.Options{RunTakes: time.Hour}, func(t *testing.T, s *site) {
		pushFile(s.app, "a.yml", cronFile("7 1 * * *"))
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		res, err := s.Fire(ctx, schedules.FireRequest{Repository: appRepo, Workflow: "a", Wait: true})
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, "in_progress", res.Run.Status)
	})
}

func TestCancelAndRerun(t *testing.T) {
	onSite(t, resttest.Options{RunTakes: time.Minute}, func(t *testing.T, s *site) {
		pushFile(s.app, "a.yml", cronFile("7 1 * * *"))
		id := s.app.AddRun(resttest.Run{Workflow: "a.yml", Takes: time.Hour})
		rerun := schedules.RerunRequest{Repository: appRepo, RunID: id, FailedOnly: true}
		_, err := s.Rerun(t.Context(), rerun)
		require.ErrorContains(t, err, "still in_progress")

		for _, changed := range []bool{true, false} {
			res, err := s.CancelRun(t.Context(), schedules.CancelRunRequest{Repository: appRepo, RunID: id})
			require.NoError(t, err)
			assert.Equal(t, changed, res.Changed)
			assert.Equal(t, "cancelled", s.app.Runs("a.yml")[0].Conclusion)
		}
		res, err := s.Rerun(t.Context(), rerun)
		require.NoError(t, err)
		assert.Equal(t, 2, res.Run.Attempt)
		assert.Equal(t, 2, s.app.Runs("a.yml")[0].Attempt)

		s.spoil("/cancel", 1, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			time.Sleep(time.Minute - time.Second) // and the run ends meanwhile
			next.ServeHTTP(w, r)
		})
		time.Sleep(time.Second)
		late, err := s.CancelRun(t.Context(), schedules.CancelRunRequest{Repository: appRepo, RunID: id})
		require.NoError(t, err)
		assert.False(t, late.Changed)
		assert.Equal(t, "success", late.Run.Conclusion)

		time.Sleep(31 * aDay)
		_, err = s.Rerun(t.Context(), schedules.RerunRequest{Repository: appRepo, RunID: id})
		require.ErrorContains(t, err, "over a month ago")
		require.NotErrorIs(t, err, schedules.ErrPermission)
	})
}

func TestRunsOfUnscheduledWorkflowsAreLeftAlone(t *testing.T) {
	onSite(t, resttest.Options{}, func(t *testing.T, s *site) {
		pushFile(s.app, "a.yml", cronFile("7 1 * * *"))
		pushFile(s.app, "release.yml", "on: [push, workflow_dispatch]\n"+oneJob)
		old := s.app.AddRun(resttest.Run{Workflow: "release.yml", Event: "push"})
		_, err := s.Rerun(t.Context(), schedules.RerunRequest{Repository: appRepo, RunID: old})
		require.ErrorContains(t, err, `release.yml", which has no schedule`)
		running := s.app.AddRun(resttest.Run{Workflow: "release.yml", Event: "workflow_dispatch", Takes: time.Hour})
		_, err = s.CancelRun(t.Context(), schedules.CancelRunRequest{Repository: appRepo, RunID: running})
		require.ErrorIs(t, err, schedules.ErrInvalid)
		assert.Zero(t, s.gh.Stats().Writes)
	})
}
