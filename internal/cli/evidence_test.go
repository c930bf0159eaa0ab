package cli

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

const (
	listenToken = "made-up-listen-token"
	webhookURL  = "https://hooks.test/made-up"
)

func withOutlets(t *testing.T, profile, top string) (setup, error) {
	t.Helper()
	return withFiles(t, t.TempDir(), "{a: {"+profile+"}}\n"+top, map[string]string{
		"own/token": listenToken + "\r\n", "own/hook": webhookURL + "\n", "copy": "to " + webhookURL, "state/history.db/x": "",
	}).assemble(nil)
}

func TestListenAndAlertsAreCheckedAtLoad(t *testing.T) {
	const both = "listen_token_file: ~/own/token\nalerts: {url_file: ~/own/hook}"
	for _, c := range []struct{ profile, top, want string }{
		{"", "listen: :8484", "listen is not a loopback address"},
		{"", "listen: build.test:8484", "listen is not a loopback address"},
		{"", "listen: :8484\nlisten_token_env: UNSET", "listen_token_env names a variable that is empty"},
		{"", "listen_token_env: PASS", "at least 16 characters"},
		{"", "alerts: {url_env: PASS}", "alerts.url_env is not usable"},
		{"env: {A: {file: ~/own/token}}", both, "env.A would give workers"},
		{"env: {A: {file: ~/own/hook}}", both, "env.A would give workers"},
		{"env: {A: {file: ~/copy}}", both, "env.A would give workers"},
		{"env: {A: {file: ~/state/console-token}}", "", "env.A would give workers"},
		{"env: [PASS]", "listen: off\nlisten_token_env: PASS", "env.PASS would give workers"},
		{"docker: {mounts: ~/own}", both, "docker.mounts has"},
	} {
		_, err := withOutlets(t, c.profile, c.top)
		require.ErrorContains(t, err, c.want, c)
		assert.NotRegexp(t, "hunter2|made-up", err.Error())
	}
	s, err := withOutlets(t, "", "listen: :8484\n"+both)
	require.NoError(t, err)
	assert.Equal(t, listenToken, s.outlets.token.Reveal())
}

func TestEvidenceThatCannotBeHadIsAWarning(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	for _, c := range []struct{ top, endpoint, want string }{
		{"history: off", "", "^the console, .* in use: set listen"},
		{"listen: off", "", "^history is not being kept: .*history.db"},
		{"listen: off\nhistory: off", "http://" + taken.Addr().String(), "^output is not forwarded"},
		{"listen: off\nhistory: off", "", "^$"},
	} {
		s, err := withOutlets(t, "", c.top)
		require.NoError(t, err)
		var log transcript
		env := map[string]string{"OTEL_EXPORTER_OTLP_ENDPOINT": c.endpoint}
		in := &invocation{logger: slog.New(slog.NewTextHandler(&log, nil)), Process: Process{Getenv: func(name string) string { return env[name] }}}
		e, err := openEvidence(in, s, taken.Addr().String(), nil)
		require.NoError(t, err)
		assert.Regexp(t, c.want, strings.Join(e.warnings(), "\n"))
		assert.Equal(t, len(e.warnings()), log.count("level="), c.top)
		var fleet pitcrew.Config
		if e.attach(&fleet); s.doc.History.Off {
			assert.Zero(t, fleet)
		}
		e.close()
	}
}

func TestAHistoryFaultIsAMetric(t *testing.T) {
	for top, want := range map[string]bool{"": true, "history: off": false} {
		s, err := withOutlets(t, "", top)
		require.NoError(t, err)
		in := &invocation{logger: slog.New(slog.DiscardHandler), Process: Process{Getenv: func(string) string { return "" }}}
		e, err := openEvidence(in, s, "127.0.0.1:0", func(context.Context) (lifecycle.Status, error) { return lifecycle.Status{}, nil })
		require.NoError(t, err)
		page := httptest.NewRecorder()
		e.metrics.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		assert.Equal(t, want, strings.Contains(page.Body.String(), "\npitcrew_history_fault 1\n"), top)
		e.close()
	}
}

func TestAReloadRefusesToChangeEvidence(t *testing.T) {
	install(t, func(i *installation) {
		const base = "profiles: {a: }\nlisten_token_file: key\n"
		i.write("key", listenToken)
		i.write("hook", webhookURL)
		i.configure("acme", base)
		require.NoError(i, i.restart())
		for _, key := range []string{"listen: off", "history: off", "history: {max_age: 1d}", "alerts: {url_file: hook}"} {
			i.configure("acme", base+key)
			name, _, _ := strings.Cut(key, ":")
			assert.Regexp(i, `^f.yml:6:1: `+name+" "+needsRestart+"$", strings.Join(i.reloaded(false).Faults, "\n"))
		}
		i.configure("acme", base+"history: on")
		assert.Empty(i, i.reloaded(false).Faults)
		i.write("key", listenToken+"2")
		assert.Contains(i, strings.Join(i.reloaded(false).Faults, "\n"), "listen_token_file names a file whose text has changed")
	})
}

func TestWhatHistoryDoesNotKnowIsNotZero(t *testing.T) {
	job := history.Job{State: history.JobEnded, Cause: lifecycle.CauseLost}
	assert.Regexp(t, `\n(\? +){5}\(lost\)( +\?){4}\n$`, jobTable([]history.Job{job}))
	assert.NotContains(t, dossier{Entry: history.Entry{Job: &job, Worker: &history.Worker{}}}.text(), "0")
	assert.Equal(t, "? cpus and 1KiB memory, in 1 sample", peakUse([]history.Sample{{Memory: 1024}}))
}

func TestOutputStaysTextAndGapsAreMarked(t *testing.T) {
	assert.Equal(t, "a\tb c", outputLine(history.Line{Text: "\x1b]0;title\aa\t\x1b[2Jb\r\u202e\u009bc\r"}))
	assert.Equal(t, "[gap: 3 lines missing]", outputLine(history.Line{Gap: true, Missing: 3}))
	assert.Equal(t, "[gap: an unknown number of lines missing]", outputLine(history.Line{Gap: true}))
}

func TestAMomentIsAnAgeOrALocalTime(t *testing.T) {
	now := time.Date(2026, 3, 2, 0, 0, 0, 0, time.FixedZone("east", 3600))
	for _, text := range []string{"1d", "24h", "2026-03-01", "2026-03-01 00:00", "2026-02-28T23:00:00Z"} {
		at, err := parseMoment("--since", text, now)
		require.NoError(t, err)
		assert.True(t, at.Equal(now.AddDate(0, 0, -1)), text)
	}
	_, err := jobsCommand{Since: "1h", Until: "2h"}.filter(now)
	require.ErrorContains(t, err, "--since is not before --until")
	require.ErrorContains(t, err, "--limit is 0")
}
