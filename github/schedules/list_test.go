package schedules_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/schedules"
	"github.com/pitcrew/pitcrew/internal/schedules/resttest"
)

func TestListDescribesASchedule(t *testing.T) {
	onSite(t, resttest.Options{}, func(t *testing.T, s *site) {
		pushFile(s.app, "a report.yml", "# owner: @sam\n# expires: 2000-01-31\n# risk-tier: low\n# tags: data, daily\n"+
			"name: Report\non:\n  schedule:\n    - cron: '51 8 * * THU'\n      timezone: Asia/Tokyo\n"+oneJob)
		s.app.AddRun(resttest.Run{Workflow: "a report.yml", Conclusion: "failure", Created: time.Now().Add(-time.Hour), Takes: time.Minute})
		s.app.AddRun(resttest.Run{Workflow: "a report.yml", Event: "push"})

		res, _ := s.list(t, schedules.ListRequest{Target: "ACME/App"})
		got, err := json.Marshal(res)
		require.NoError(t, err)
		assert.JSONEq(t, `{"schedules": [{
			"repository": "acme/app", "workflow": "a report.yml", "name": "Report", "state": "active",
			"url": "https://github.test/acme/app/actions/workflows/a%20report.yml",
			"crons": [{"expression": "51 8 * * THU", "timezone": "Asia/Tokyo", "words": "at 08:51 on Thursday", "line": 8}],
			"next_run": "2000-01-05T23:51:00Z", "dispatchable": false,
			"owner": "sam", "risk_tier": "low", "tags": ["data", "daily"], "expires_at": "2000-02-01T00:00:00Z", "expired": false,
			"last_run": {"id": 3, "event": "schedule", "status": "completed", "conclusion": "failure", "attempt": 1,
				"url": "https://github.test/acme/app/actions/runs/3",
				"created": "1999-12-31T23:00:00Z", "started": "1999-12-31T23:00:00Z", "finished": "1999-12-31T23:01:00Z"}
		}]}`, string(got))
	})
}

func TestListFilters(t *testing.T) {
	onSite(t, resttest.Options{}, func(t *testing.T, s *site) {
		pushFile(s.app, "a.yml", cronFile("7 1 * * *", "owner: @Sam, @acme/data", "tags: etl, daily", "risk-tier: high"))
		pushFile(s.app, "b.yml", cronFile("7 1 * * *", "owner: samantha", "tags: etl", "expires: 2000-01-02"))
		pushFile(s.app, "c.yml", cronFile("7 1 * * *"))
		s.app.SetState("b.yml", "disabled_manually")
		s.app.SetState("c.yml", "disabled_inactivity")
		time.Sleep(2 * aDay)
		for _, c := range []struct {
			req  schedules.ListRequest
			want string
		}{
			{schedules.ListRequest{}, "abc"},
			{schedules.ListRequest{Owner: "@sam"}, "a"},
			{schedules.ListRequest{Owner: "acme/data"}, "a"},
			{schedules.ListRequest{Tags: []string{"ETL"}}, "ab"},
			{schedules.ListRequest{Tags: []string{"etl", "daily"}}, "a"},
			{schedules.ListRequest{RiskTier: "High"}, "a"},
			{schedules.ListRequest{Expired: true}, "b"},
			{schedules.ListRequest{State: "paused"}, "b"},
			{schedules.ListRequest{State: "disabled"}, "bc"},
			{schedules.ListRequest{State: schedules.StateActive, Expired: true}, ""},
		} {
			c.req.Target = appRepo
			_, names := s.list(t, c.req)
			assert.Equal(t, c.want, strings.NewReplacer(appRepo+" ", "", ".yml", "").Replace(strings.Join(names, "")), "%+v", c.req)
		}
		for _, req := range []schedules.ListRequest{{Target: appRepo, State: "asleep"}, {Target: appRepo, RiskTier: "spicy"}} {
			_, err := s.List(t.Context(), req)
			require.ErrorIs(t, err, schedules.ErrInvalid)
		}
	})
}

func TestWhatCannotBeReadHidesNothingElse(t *testing.T) {
	onSite(t, resttest.Options{}, func(t *testing.T, s *site) {
		good := cronFile("7 1 * * *")
		for name, text := range map[string]string{
			"good.yaml": good, "notes.md": good, "old/nested.yml": good, "ci.yml": "on: push\n" + oneJob,
			"broken.yml":  "name: x\non:\n  schedule:\n    - cron: */5 * * * *\n",
			"badcron.yml": cronFile("61 1 * * *"),
			"long.yml":    "# " + strings.Repeat("-", 513<<10) + "\n" + good, // GraphQL cuts it short
			"huge.yml":    strings.Repeat("#", 2<<20),
		} {
			pushFile(s.app, name, text)
		}
		s.app.Push(resttest.Commit{Branch: "draft", Files: map[string]string{resttest.Dir + "draft.yml": good}})
		s.app.AddBuiltIn("dynamic/dependabot/updates")
		s.gh.AddRepo("acme/empty", resttest.RepoOptions{})
		pushFile(s.gh.AddRepo("acme/attic", resttest.RepoOptions{Archived: true}), "a.yml", good)
		pushFile(s.gh.AddRepo("acme/locked", resttest.RepoOptions{Forbidden: true}), "a.yml", good)

		res, names := s.list(t, schedules.ListRequest{Target: "acme"})
		require.Equal(t, []string{"acme/app badcron.yml", "acme/app good.yaml", "acme/app long.yml", "acme/attic a.yml"}, names)
		assert.Equal(t, schedules.StateArchived, res.Schedules[3].State)
		assert.Zero(t, res.Schedules[3].NextRun)
		var places []string
		for _, p := range res.Problems {
			places = append(places, fmt.Sprintf("%s:%s:%d", p.Repository, p.Workflow, p.Line))
		}
		require.Equal(t, []string{"acme/app:badcron.yml:3", "acme/app:broken.yml:4", "acme/app:huge.yml:0", "acme/locked::0"}, places)
		assert.Contains(t, res.Problems[3].Message, "Contents: read")
	})
}

func TestListReadsEveryPage(t *testing.T) {
	onSite(t, resttest.Options{}, func(t *testing.T, s *site) {
		files := map[string]string{}
		for i := range 105 {
			s.gh.AddRepo(fmt.Sprint("acme/a", i), resttest.RepoOptions{})
			files[fmt.Sprintf("%sw%03d.yml", resttest.Dir, i)] = cronFile("7 1 * * *")
		}
		s.app.Push(resttest.Commit{Files: files})
		oldest := s.app.AddRun(resttest.Run{Workflow: "w104.yml"})
		for range 101 {
			s.app.AddRun(resttest.Run{Workflow: "w000.yml"})
		}
		res, _ := s.list(t, schedules.ListRequest{Target: "acme"})
		require.Len(t, res.Schedules, 105)
		assert.Equal(t, schedules.StateActive, res.Schedules[104].State)
		require.NotNil(t, res.Schedules[104].LastRun)
		assert.Equal(t, oldest, res.Schedules[104].LastRun.ID)
	})
}

func TestLastRunIsFoundUnderNewerRuns(t *testing.T) {
	for _, denied := range [][]resttest.Permission{nil, {resttest.ChecksRead}} {
		onSite(t, resttest.Options{}, func(t *testing.T, s *site) {
			s.gh.Deny(denied...)
			want := map[string]int64{}
			for _, name := range []string{"frequent.yml", "pushed.yml", "rare.yml"} {
				pushFile(s.app, name, cronFile("7 1 * * *"))
				want[name] = s.app.AddRun(resttest.Run{Workflow: name})
			}
			pushFile(s.app, "unrun.yml", cronFile("7 1 * * *"))
			for range 120 {
				want["frequent.yml"] = s.app.AddRun(resttest.Run{Workflow: "frequent.yml"})
				s.app.AddRun(resttest.Run{Workflow: "pushed.yml", Event: "push"})
			}
			res, _ := s.list(t, schedules.ListRequest{Target: appRepo})
			got := map[string]int64{}
			for _, found := range res.Schedules {
				if found.LastRun != nil {
					got[found.Workflow] = found.LastRun.ID
					assert.Equal(t, "success", found.LastRun.Conclusion)
				}
			}
			assert.Equal(t, want, got)
			assert.Empty(t, res.Problems)
		})
	}
}

// largeOrganization has 100 repositories of 20 schedules. In each, one schedule's runs bury the last runs of the others.
func largeOrganization(gh *resttest.Server) {
	files := map[string]string{}
	for i := range 20 {
		files[fmt.Sprintf("%sw%02d.yml", resttest.Dir, i)] = cronFile(fmt.Sprint(i+1, " 3 * * *"), "owner: sam")
	}
	for i := range 100 {
		repo := gh.AddRepo(fmt.Sprint("large/r", i), resttest.RepoOptions{})
		repo.Push(resttest.Commit{Files: files})
		for j := range 120 {
			repo.AddRun(resttest.Run{Workflow: fmt.Sprintf("w%02d.yml", min(j, 19))})
		}
	}
}

func listLarge(tb testing.TB, s *site) {
	tb.Helper()
	res, err := s.List(tb.Context(), schedules.ListRequest{Target: "large"})
	require.NoError(tb, err)
	require.Empty(tb, res.Problems)
	require.Len(tb, res.Schedules, 2000)
	for _, found := range res.Schedules {
		require.NotNil(tb, found.LastRun)
	}
	stats := s.gh.Stats()
	require.Zero(tb, stats.OverPrimary+stats.OverSecondary)
}

func TestListingALargeOrganizationIsQuickAndWithinTheLimits(t *testing.T) {
	onSite(t, resttest.Options{Latency: 100 * time.Millisecond}, func(t *testing.T, s *site) {
		largeOrganization(s.gh)
		start := time.Now()
		listLarge(t, s)
		assert.Less(t, time.Since(start), 5*time.Second, "of virtual time")
		assert.Equal(t, 401, s.gh.Stats().Requests)
		assert.LessOrEqual(t, s.gh.Stats().MostAtOnce, 16)
	})
}

func BenchmarkListOrganization(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		s := newSite(b, resttest.Options{Latency: 100 * time.Millisecond})
		largeOrganization(s.gh)
		b.StartTimer()
		listLarge(b, s)
		b.ReportMetric(float64(s.gh.Stats().Requests), "requests/op")
	}
}
