package schedules_test

import (
	"bytes"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/schedules"
	"github.com/pitcrew/pitcrew/internal/schedules/resttest"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	aDay    = 24 * time.Hour
	appRepo = "acme/app"
)

// A site is a client of a simulated GitHub that has the empty repository acme/app.
type site struct {
	*schedules.Client
	gh  *resttest.Server
	app *resttest.Repo
	log bytes.Buffer
}

func newSite(tb testing.TB, o resttest.Options) *site {
	tb.Helper()
	s := &site{gh: resttest.New(o)}
	s.app = s.gh.AddRepo(appRepo, resttest.RepoOptions{})
	var err error
	s.Client, err = schedules.New(schedules.Options{
		URL: resttest.URL, Token: profile.NewSecret(resttest.Token), HTTPClient: s.gh.Client(), Logger: slog.New(slog.NewTextHandler(&s.log, nil)),
	})
	require.NoError(tb, err)
	return s
}

// onSite runs a test in virtual time, which starts at midnight UTC on 1 January 2000.
func onSite(t *testing.T, o resttest.Options, test func(*testing.T, *site)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, newSite(t, o)) })
}

const oneJob = "jobs:\n  work:\n    runs-on: linux-small\n    steps:\n      - run: make\n"

// cronFile is a workflow that can be fired, under some comments.
func cronFile(cron string, comments ...string) string {
	var head strings.Builder
	for _, c := range comments {
		head.WriteString("# " + c + "\n")
	}
	return head.String() + "on:\n  schedule:\n    - cron: '" + cron + "'\n  workflow_dispatch:\n" + oneJob
}

func pushFile(repo *resttest.Repo, name, text string) {
	repo.Push(resttest.Commit{Files: map[string]string{resttest.Dir + name: text}})
}

// spoil hands the first n requests whose path has a suffix to fault, which may still call the server.
func (s *site) spoil(suffix string, n int64, fault func(http.ResponseWriter, *http.Request, http.Handler)) {
	var seen atomic.Int64
	s.gh.Intercept(func(r *http.Request, next http.Handler) http.Handler {
		if !strings.HasSuffix(r.URL.Path, suffix) || seen.Add(1) > n {
			return next
		}
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fault(w, r, next) })
	})
}

// answering is a fault that keeps a request from the server. The header is names and values in turn.
func answering(status int, body string, header ...string) func(http.ResponseWriter, *http.Request, http.Handler) {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}
}

// losingReply is a fault that lets a request take effect, and then answers 502.
func losingReply(w http.ResponseWriter, r *http.Request, next http.Handler) {
	w.WriteHeader(http.StatusBadGateway)
	next.ServeHTTP(w, r)
}

func (s *site) list(t *testing.T, req schedules.ListRequest) (schedules.ListResult, []string) {
	t.Helper()
	res, err := s.List(t.Context(), req)
	require.NoError(t, err)
	var names []string
	for _, found := range res.Schedules {
		names = append(names, found.Repository+" "+found.Workflow)
	}
	return res, names
}
