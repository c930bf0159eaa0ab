package schedules_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/pitcrew/pitcrew/github/schedules"
	"github.com/pitcrew/pitcrew/internal/schedules/resttest"
)

// sweep applies a sweep, and returns its actions as words. One that failed ends in "!".
func (s shop) sweep(req schedules.SweepRequest) string {
	req.Target, req.Apply = shopRepo, true
	writes := s.server.Stats().Writes
	res, err := s.client().Sweep(s.t.Context(), req)
	require.NoError(s.t, err)
	var words []string
	for _, report := range res.Reports {
		for _, a := range report.Actions {
			if words = append(words, string(a.Kind)); !a.Done {
				words[len(words)-1] += "!"
			}
		}
	}
	if words == nil {
		require.Equal(s.t, writes, s.server.Stats().Writes, "a sweep with no action writes nothing")
	}
	return strings.Join(words, " ")
}

// ran adds a run of nightly.yml, and waits for its end.
func (s shop) ran(conclusion string, takes time.Duration) {
	s.AddRun(resttest.Run{Workflow: "nightly.yml", Conclusion: conclusion, Takes: takes})
	time.Sleep(takes + time.Second)
}

var plainSweep schedules.SweepRequest

func TestSweepChangesNothingWithoutApply(t *testing.T) {
	inShop(t, nightlyFile("catch-up: true"), func(t *testing.T, s shop) {
		s.Push(resttest.Commit{Files: map[string]string{resttest.Dir + "old.yml": dailyFile("expires: 2000-01-01T00:00:00Z")}})
		time.Sleep(6 * time.Hour)
		for deleteExpired, first := range map[bool]schedules.ActionKind{false: schedules.ActionDisable, true: schedules.ActionProposeDeletion} {
			res, err := s.client().Sweep(t.Context(), schedules.SweepRequest{Target: "acme", CatchUp: true, DeleteExpired: deleteExpired})
			require.NoError(t, err)
			require.Equal(t, 2, res.Checked)
			require.Equal(t, []schedules.Action{{Kind: schedules.ActionOpenIssue}, {Kind: schedules.ActionCatchUp}}, res.Reports[0].Actions)
			require.Equal(t, first, res.Reports[1].Actions[0].Kind)
		}
		require.Zero(t, s.server.Stats().Writes)
	})
}

func TestSweepDisablesAnExpiredFileUnlessItHasOtherTriggers(t *testing.T) {
	inShop(t, nightlyFile("expires: 2000-01-01T00:00:00Z"), func(t *testing.T, s shop) {
		s.Push(resttest.Commit{Files: map[string]string{
			resttest.Dir + "shared.yml": strings.Replace(dailyFile("expires: 2000-01-01T00:00:00Z"), "workflow_dispatch", "workflow_call", 1),
		}})
		require.Equal(t, "disable open_issue", s.sweep(plainSweep))
		require.Equal(t, "disabled_manually", s.State("nightly.yml"))
		require.Equal(t, "active", s.State("shared.yml"))
		require.Contains(t, s.Issues()[0].Body, "other triggers")
		require.Empty(t, s.sweep(plainSweep))
		require.Equal(t, "propose_deletion", s.sweep(schedules.SweepRequest{DeleteExpired: true}))
	})
}

func TestSweepProposesADeletionOnce(t *testing.T) {
	deleting := schedules.SweepRequest{DeleteExpired: true}
	for _, merged := range []bool{false, true} {
		inShop(t, nightlyFile("expires: 2000-01-01T00:00:00Z"), func(t *testing.T, s shop) {
			require.Equal(t, "propose_deletion open_issue", s.sweep(deleting))
			require.Empty(t, s.sweep(deleting))
			if merged {
				require.NoError(t, s.Merge(1))
				require.Equal(t, "close_issue", s.sweep(deleting))
			} else {
				s.ClosePull(1)
				require.Equal(t, "update_issue", s.sweep(deleting))
				require.Contains(t, s.Issues()[0].Body, "declined")
			}
			require.Empty(t, s.sweep(deleting))
		})
	}
}

func TestOneIssueFollowsASchedulesFailures(t *testing.T) {
	inShop(t, nightlyFile("owner: @sam"), func(t *testing.T, s shop) {
		for _, step := range []struct{ conclusion, want string }{
			{"success", ""}, {"failure", "open_issue"}, {"cancelled", ""}, {"timed_out", "update_issue"},
			{"success", "close_issue"}, {"failure", "open_issue"},
		} {
			s.ran(step.conclusion, time.Minute)
			require.Equal(t, step.want, s.sweep(plainSweep), step.conclusion)
			require.Empty(t, s.sweep(plainSweep))
		}
		require.Len(t, s.Issues(), 1)
		require.False(t, s.Issues()[0].Closed)
		require.Contains(t, s.Issues()[0].Body, "Owner: `sam`")
	})
}

func TestUnknownClosesNoIssue(t *testing.T) {
	for name, blind := range map[string]func(shop){
		"file":   func(s shop) { s.Push(resttest.Commit{Files: map[string]string{resttest.Dir + "nightly.yml": "on: ["}}) },
		"budget": func(s shop) { s.Push(resttest.Commit{Files: nightlyFile("cost-budget: lots")}) },
		"price":  func(s shop) { s.Push(resttest.Commit{Files: nightlyFile("cost-budget: 5 USD/run")}) },
		"issues": func(s shop) { s.server.Deny(resttest.IssuesRead) },
		"runs":   func(s shop) { s.failReads("/runs") },
		"jobs":   func(s shop) { s.failReads("/jobs") },
	} {
		t.Run(name, func(t *testing.T) {
			inShop(t, nightlyFile("cost-budget: 5 min/run"), func(t *testing.T, s shop) {
				s.ran("success", 6*time.Minute)
				require.Equal(t, "open_issue", s.sweep(plainSweep))
				s.ran("success", time.Minute)
				blind(s)
				require.Empty(t, s.sweep(plainSweep))
			})
		})
	}
}

func (s shop) failReads(suffix string) {
	s.server.Intercept(func(r *http.Request, next http.Handler) http.Handler {
		if strings.HasSuffix(r.URL.Path, suffix) {
			return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
		}
		return next
	})
}

func TestAStrangersIssueIsNotOurs(t *testing.T) {
	const marked = "<!-- pitcrew-schedules v1 workflow=nightly.yml -->\n"
	inShop(t, nightlyFile(), func(t *testing.T, s shop) {
		s.AddIssue(resttest.Issue{Title: "Trouble", Author: "stranger", Body: marked})
		s.AddPull(resttest.Pull{Body: marked})
		require.Empty(t, s.sweep(plainSweep))
		s.AddIssue(resttest.Issue{Title: "Trouble", Author: "github-actions[bot]", Body: marked, Labels: []string{"pitcrew-schedules"}})
		require.Equal(t, "close_issue", s.sweep(plainSweep))
		require.False(t, s.Issues()[0].Closed)
	})
}

func TestAFileNameForgesNoMarker(t *testing.T) {
	const name = "--> <!-- pitcrew-schedules v1 workflow=b.yml --> @all.yml"
	inShop(t, map[string]string{resttest.Dir + name: dailyFile()}, func(t *testing.T, s shop) {
		s.SetState(name, "disabled_inactivity")
		require.Equal(t, "open_issue", s.sweep(plainSweep))
		require.Equal(t, 1, strings.Count(s.Issues()[0].Body, "<!--"))
		require.NotContains(t, s.Issues()[0].Title, "@")
		require.Empty(t, s.sweep(plainSweep))
	})
}

func TestSweepJudgesBudgets(t *testing.T) {
	for _, c := range []struct {
		budget, price string
		runs          int
		want          string
	}{
		{"3 min/run", "", 2, ""},
		{"2 min/run", "", 2, "false its last run used 3 min"},
		{"6 min/month", "", 2, ""},
		{"5 min/month", "", 2, "false it has used 6 min this month"},
		{"170 min/month", "", 60, "false it has used an estimated 180 min"},
		{"0.30 USD/run", "$0.1", 1, ""},
		{"1 USD/month", "0.25 USD", 2, "false it has used 1.50 USD (6 min)"},
		{"1 USD/month", "", 2, "true its budget is"},
		{"1 USD/month", "9 EUR", 2, "true its budget is"},
	} {
		inShop(t, nightlyFile("cost-budget: "+c.budget), func(t *testing.T, s shop) {
			s.AddRun(resttest.Run{Workflow: "nightly.yml", Created: time.Now().Add(-2 * time.Hour), Takes: time.Hour}) // last month
			for range c.runs {
				s.ran("success", 150*time.Second)
			}
			res, err := s.client().Sweep(t.Context(), schedules.SweepRequest{Target: shopRepo, PricePerMinute: c.price})
			require.NoError(t, err)
			if c.want == "" {
				require.Empty(t, res.Reports, c.budget)
				return
			}
			got := res.Reports[0].Concerns[0]
			require.Contains(t, fmt.Sprintf("%v %s", got.Unknown, got.Message), c.want)
			require.Equal(t, got.Unknown, len(res.Reports[0].Actions) == 0)
		})
	}
}

func TestCatchUpFiresOnceAndOnlyThoseThatOptIn(t *testing.T) {
	catchUp := schedules.SweepRequest{CatchUp: true}
	for _, lostReply := range []bool{false, true} {
		inShop(t, nightlyFile("catch-up: true"), func(t *testing.T, s shop) {
			s.Push(resttest.Commit{Files: map[string]string{resttest.Dir + "other.yml": dailyFile()}})
			time.Sleep(5 * time.Hour)
			require.Empty(t, s.sweep(catchUp), "within the grace")
			time.Sleep(time.Hour)
			require.Equal(t, "open_issue open_issue", s.sweep(plainSweep))
			if lostReply {
				s.failWrite(2, true)
			}
			require.Contains(t, s.sweep(catchUp), "catch_up")
			require.Empty(t, s.sweep(catchUp), "the run is not listed yet")
			time.Sleep(2 * time.Minute)
			require.Equal(t, "close_issue", s.sweep(catchUp))
			require.Empty(t, s.sweep(catchUp))
			require.Len(t, s.Runs("nightly.yml"), 1)

			time.Sleep(24 * time.Hour)
			require.Equal(t, "open_issue catch_up update_issue", s.sweep(catchUp))
			require.Len(t, s.Runs("nightly.yml"), 2)
			require.Empty(t, s.Runs("other.yml"))
		})
	}
}

func TestARefusedCatchUpIsStillOwed(t *testing.T) {
	inShop(t, nightlyFile("catch-up: true"), func(t *testing.T, s shop) {
		time.Sleep(6 * time.Hour)
		s.server.Deny(resttest.ActionsWrite)
		require.Equal(t, "open_issue catch_up!", s.sweep(schedules.SweepRequest{CatchUp: true}))
		require.Equal(t, "catch_up!", s.sweep(schedules.SweepRequest{CatchUp: true}))
	})
}

func TestOneFailureOfASweepHidesNoOther(t *testing.T) {
	expired := dailyFile("expires: 2000-01-01T00:00:00Z")
	inShop(t, map[string]string{resttest.Dir + "a.yml": "on: [", resttest.Dir + "b.yml": expired, resttest.Dir + "c.yml": expired}, func(t *testing.T, s shop) {
		s.server.AddRepo("acme/locked", resttest.RepoOptions{Forbidden: true})
		s.failWrite(1, false)
		res, err := s.client().Sweep(t.Context(), schedules.SweepRequest{Target: "acme", Apply: true})
		require.NoError(t, err)
		require.Len(t, res.Problems, 2)
		require.Contains(t, res.Reports[0].Actions[0].Error, "502")
		require.Equal(t, "disabled_manually", s.State("c.yml"))
	})
}

func TestSweepsMadeTogetherActOnce(t *testing.T) {
	inShop(t, nightlyFile("catch-up: true"), func(t *testing.T, s shop) {
		time.Sleep(6 * time.Hour)
		client := s.client()
		var sweeps errgroup.Group
		for range 3 {
			sweeps.Go(func() error {
				_, err := client.Sweep(t.Context(), schedules.SweepRequest{Target: shopRepo, Apply: true, CatchUp: true})
				return err
			})
		}
		require.NoError(t, sweeps.Wait())
		require.Len(t, s.Issues(), 1)
		require.Len(t, s.Runs("nightly.yml"), 1)
	})
}
