package monitor

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// withBrokenHistory assembles a config in a state directory where history cannot be opened.
func withBrokenHistory(t *testing.T, keys string) assemble.Setup {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "state", "history.db", "x"), 0o700))
	text := "github: {url: git.test/a}\nstate_dir: state\nprofiles: {a: }\n" + keys
	require.NoError(t, os.WriteFile(filepath.Join(dir, "f.yml"), []byte(text), 0o600))
	doc, err := config.Load("f.yml", config.Dirs{Work: dir})
	require.NoError(t, err)
	s, err := assemble.Check(assemble.Environment{Getenv: noVariables}, doc, nil)
	require.NoError(t, err)
	return s
}

func noVariables(string) string { return "" }

func TestAPartThatCannotBeOpenedIsAWarning(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	for _, c := range []struct{ keys, endpoint, want string }{
		{"history: off", "", "^the console, .* in use: set listen"},
		{"listen: off", "", "^history is not being kept: .*history.db"},
		{"listen: off\nhistory: off", "http://" + taken.Addr().String(), "^output is not forwarded"},
		{"listen: off\nhistory: off", "", "^$"},
	} {
		s := withBrokenHistory(t, c.keys)
		var log strings.Builder
		env := map[string]string{"OTEL_EXPORTER_OTLP_ENDPOINT": c.endpoint}
		m, err := Open(s, Options{
			Logger:        slog.New(slog.NewTextHandler(&log, nil)),
			Getenv:        func(name string) string { return env[name] },
			DefaultListen: config.Address(taken.Addr().String()),
		})
		require.NoError(t, err)
		assert.Regexp(t, c.want, strings.Join(m.Warnings(), "\n"))
		var attached pitcrew.Config
		m.Attach(&attached)
		if s.Doc.History.Off {
			assert.Zero(t, attached)
		}
		assert.Equal(t, len(m.Warnings()), strings.Count(log.String(), "level="), c.keys)
		m.Close()
	}
}

func TestAHistoryFaultIsAMetric(t *testing.T) {
	for keys, want := range map[string]bool{"": true, "history: off": false} {
		m, err := Open(withBrokenHistory(t, keys), Options{
			Logger:        slog.New(slog.DiscardHandler),
			Getenv:        noVariables,
			Status:        func(context.Context) (lifecycle.Status, error) { return lifecycle.Status{}, nil },
			DefaultListen: "127.0.0.1:0",
		})
		require.NoError(t, err)
		page := httptest.NewRecorder()
		m.site.Routes("127.0.0.1:0").ServeHTTP(page, httptest.NewRequest(http.MethodGet, "http://localhost/metrics", nil))
		assert.Equal(t, http.StatusOK, page.Code)
		assert.Equal(t, want, strings.Contains(page.Body.String(), "\npitcrew_history_fault 1\n"), keys)
		m.Close()
	}
}
