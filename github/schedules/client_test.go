package schedules_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/schedules"
	"github.com/pitcrew/pitcrew/internal/schedules/resttest"
	"github.com/pitcrew/pitcrew/profile"
)

func TestEachKindOfServerIsAskedAtItsOwnAddress(t *testing.T) {
	for url, want := range map[string]string{
		"":                                "api.github.com",
		"https://GitHub.com/":             "api.github.com",
		"https://api.github.com":          "api.github.com",
		"acme.ghe.com":                    "api.acme.ghe.com",
		"https://git.example.com/api/v3/": "git.example.com",
		"http://127.0.0.1:8080":           "127.0.0.1:8080",
	} {
		s := newSite(t, resttest.Options{})
		pushFile(s.app, "a.yml", cronFile("7 1 * * *"))
		s.spoil("", 99, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			assert.Equal(t, want, r.URL.Host)
			next.ServeHTTP(w, r)
		})
		c, err := schedules.New(schedules.Options{URL: url, Token: profile.NewSecret(resttest.Token + "\r\n"), HTTPClient: s.gh.Client()})
		require.NoError(t, err)
		res, err := c.List(t.Context(), schedules.ListRequest{Target: appRepo})
		require.NoError(t, err)
		assert.Len(t, res.Schedules, 1)
	}
}

func TestNewRefusesBadOptionsWithoutShowingSecrets(t *testing.T) {
	for _, c := range [][2]string{
		{"http://git.example.com", "t"}, {"https://sam:hunter2@git.example.com", "t"}, {"https://git.example.com/acme", "t"},
		{resttest.URL, ""}, {resttest.URL, "hunter2\nmore"},
	} {
		_, err := schedules.New(schedules.Options{URL: c[0], Token: profile.NewSecret(c[1])})
		require.ErrorIs(t, err, schedules.ErrInvalid)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestNamesThatWouldBendAPathAreRefusedUnsent(t *testing.T) {
	s := newSite(t, resttest.Options{})
	for _, repo := range []string{"", "acme", "acme/..", "../app", "acme/app/issues", "acme/app?x", "acme/app#", "acme/%2e%2e", "acme/a\npp"} {
		_, err := s.CancelRun(t.Context(), schedules.CancelRunRequest{Repository: repo, RunID: 1})
		require.ErrorIs(t, err, schedules.ErrInvalid, repo)
	}
	for _, name := range []string{"", "..", "../a.yml", "a.yml/enable", "dynamic/dependabot/updates"} {
		_, err := s.Pause(t.Context(), schedules.PauseRequest{Repository: appRepo, Workflow: name})
		require.ErrorIs(t, err, schedules.ErrInvalid, name)
	}
	assert.Zero(t, s.gh.Stats().Requests)
}

func TestErrorsNameTheMissingPermission(t *testing.T) {
	for denied, want := range map[resttest.Permission]string{
		resttest.ContentsRead: "Contents: read", resttest.ActionsRead: "Actions: read", resttest.ActionsWrite: "Actions: write",
	} {
		s := newSite(t, resttest.Options{})
		pushFile(s.app, "a.yml", cronFile("7 1 * * *"))
		s.gh.Deny(denied)
		_, err := s.Pause(t.Context(), schedules.PauseRequest{Repository: appRepo, Workflow: "a"})
		require.ErrorIs(t, err, schedules.ErrPermission)
		require.ErrorContains(t, err, want)
	}
	s := newSite(t, resttest.Options{})
	for _, target := range []string{"nobody", "acme/nothing"} {
		_, err := s.List(t.Context(), schedules.ListRequest{Target: target})
		require.ErrorIs(t, err, schedules.ErrNotFound)
	}
}

func TestRateLimitsAreWaitedOut(t *testing.T) {
	const secondary = `{"message": "You have exceeded a secondary rate limit."}`
	for name, c := range map[string]struct {
		path  string
		fault func(http.ResponseWriter, *http.Request, http.Handler)
		wait  time.Duration // for two refusals
	}{
		"429 with a time":   {"/dispatches", answering(429, "", "Retry-After", "7"), 14 * time.Second},
		"403 with a time":   {"/workflows", answering(403, secondary, "Retry-After", "90"), 3 * time.Minute},
		"403 with no time":  {"/dispatches", answering(403, secondary), 3 * time.Minute},
		"429 with no words": {"/graphql", answering(429, ""), 3 * time.Minute},
		"GraphQL's 200":     {"/graphql", answering(200, `{"errors": [{"type": "RATE_LIMITED"}]}`), 3 * time.Minute},
		"a wrong clock": {"/workflows", answering(403, "", "X-Ratelimit-Remaining", "0",
			"X-Ratelimit-Reset", "299", "Date", "Thu, 01 Jan 1970 00:00:00 GMT"), 10 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			onSite(t, resttest.Options{}, func(t *testing.T, s *site) {
				pushFile(s.app, "a.yml", cronFile("7 1 * * *"))
				s.spoil(c.path, 2, c.fault)
				start := time.Now()
				_, err := s.Fire(t.Context(), schedules.FireRequest{Repository: appRepo, Workflow: "a"})
				require.NoError(t, err)
				assert.Equal(t, c.wait, time.Since(start))
				assert.Len(t, s.app.Runs("a.yml"), 1)
				assert.Equal(t, 2, strings.Count(s.log.String(), "rate limit"))
			})
		})
	}
}

func TestTheHourlyLimitIsWaitedOutUnderTheContext(t *testing.T) {
	onSite(t, resttest.Options{HourlyLimit: 10, Latency: time.Second}, func(t *testing.T, s *site) {
		for i := range 12 {
			pushFile(s.gh.AddRepo(fmt.Sprint("acme/r", i), resttest.RepoOptions{}), "a.yml", cronFile("7 1 * * *"))
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		start := time.Now()
		_, err := s.List(ctx, schedules.ListRequest{Target: "acme"})
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, time.Minute, time.Since(start))

		res, names := s.list(t, schedules.ListRequest{Target: "acme"})
		assert.Len(t, names, 12)
		assert.Empty(t, res.Problems)
		assert.NotContains(t, s.log.String(), resttest.Token)
	})
}

func TestAnEndlessLimitIsGivenUpOn(t *testing.T) {
	onSite(t, resttest.Options{}, func(t *testing.T, s *site) {
		s.spoil("", 99, answering(429, ""))
		_, err := s.List(t.Context(), schedules.ListRequest{Target: appRepo})
		require.ErrorContains(t, err, "still applies after waiting")
	})
}

func TestABusyClientStaysWithinTheSecondaryLimits(t *testing.T) {
	onSite(t, resttest.Options{Latency: time.Millisecond}, func(t *testing.T, s *site) {
		pushFile(s.app, "a.yml", cronFile("7 1 * * *"))
		finished := s.app.AddRun(resttest.Run{Workflow: "a.yml"})
		var wg sync.WaitGroup
		for i := range 1050 {
			id := finished // a read alone
			if i < 100 {
				id = s.app.AddRun(resttest.Run{Workflow: "a.yml", Takes: aDay})
			}
			wg.Go(func() {
				_, err := s.CancelRun(t.Context(), schedules.CancelRunRequest{Repository: appRepo, RunID: id})
				assert.NoError(t, err)
			})
		}
		wg.Wait()
		stats := s.gh.Stats()
		assert.Zero(t, stats.OverSecondary)
		assert.Equal(t, 100, stats.Writes)
		assert.Equal(t, 1, stats.MostWritesAtOnce)
	})
}

func TestAFailedReadIsRepeatedAndAFailedWriteIsNot(t *testing.T) {
	onSite(t, resttest.Options{}, func(t *testing.T, s *site) {
		pushFile(s.app, "a.yml", cronFile("7 1 * * *"))
		s.spoil("/graphql", 2, losingReply)
		_, names := s.list(t, schedules.ListRequest{Target: appRepo})
		assert.Len(t, names, 1)

		s.spoil("/dispatches", 1, losingReply)
		_, err := s.Fire(t.Context(), schedules.FireRequest{Repository: appRepo, Workflow: "a"})
		require.ErrorContains(t, err, "may have started")
		assert.Len(t, s.app.Runs("a.yml"), 1)
	})
}

func TestRedirectsNeitherLeaveTheServerNorFakeAWrite(t *testing.T) {
	onSite(t, resttest.Options{}, func(t *testing.T, s *site) {
		pushFile(s.app, "a.yml", cronFile("7 1 * * *"))
		s.spoil("/workflows", 1, answering(307, "", "Location", "https://other.test/user"))
		_, err := s.List(t.Context(), schedules.ListRequest{Target: appRepo})
		require.ErrorContains(t, err, "another server")
		assert.Zero(t, s.gh.Stats().ByEndpoint["GET /user"])

		s.spoil("/dispatches", 1, answering(301, "", "Location", resttest.URL+"/user"))
		_, err = s.Fire(t.Context(), schedules.FireRequest{Repository: appRepo, Workflow: "a"})
		require.ErrorContains(t, err, "has moved")
	})
}
