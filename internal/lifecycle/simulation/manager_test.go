package simulation

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/profile"
)

var errDead = errors.New("the process is dead")

// manager is one process. Once it is dead, nothing that it does reaches the world.
type manager struct {
	*pitcrew.Manager
	dead    atomic.Bool
	github  http.RoundTripper
	backend *connection
	scopes  map[string]github.Scope
	stop    context.CancelFunc
	done    chan struct{}
}

func (m *manager) RoundTrip(r *http.Request) (*http.Response, error) {
	if m.dead.Load() {
		return nil, errDead
	}
	return m.github.RoundTrip(r)
}

func (m *manager) exited() bool {
	select {
	case <-m.done:
		return true
	default:
		return false
	}
}

func (m *manager) statusJSON(w *world) []byte {
	status, err := m.Status(w.t.Context())
	w.must(err)
	text, err := json.Marshal(status)
	w.must(err)
	return text
}

func (w *world) start() {
	w.note("start")
	m := &manager{github: w.github, done: make(chan struct{})}
	m.backend = &connection{host: w.host, dead: &m.dead}
	w.manager = m
	w.signIn()

	var err error
	m.Manager, err = pitcrew.New(w.config())
	w.must(err)
	ctx, stop := context.WithCancel(w.t.Context())
	m.stop = stop
	go func() {
		defer close(m.done)
		if err := m.Run(ctx); err != nil {
			w.failf("Run: %v", err)
		}
	}()
}

// signIn makes new scopes, as a rotated credential does.
func (w *world) signIn() {
	m := w.manager
	m.scopes = map[string]github.Scope{}
	for _, path := range scopes {
		url := "https://github.example/" + path
		scope, err := github.NewScope(github.Options{URL: url, Token: profile.NewSecret(w.github.Token()), HTTPClient: &http.Client{Transport: m}})
		w.must(err)
		m.scopes[url] = scope
	}
}

func (w *world) config() pitcrew.Config {
	m := w.manager
	byURL := m.scopes
	config := pitcrew.Config{
		StateDir:       w.stateDir,
		Admitter:       &spinGuard{world: w},
		FormerBackends: []backend.Backend{m.backend},
		FormerScope:    func(url string) github.Scope { return byURL[url] },
		Logger: slog.New(slog.NewTextHandler(&w.trace, &slog.HandlerOptions{Level: slog.LevelDebug, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			if a.Key == slog.TimeKey {
				return slog.String("t", a.Value.Time().UTC().Format("15:04:05.000"))
			}
			return a
		}})),
	}
	if w.fleet.budget > 0 {
		config.Budget = profile.Quantities{profile.Units: float64(w.fleet.budget)}
	}
	for _, c := range w.fleet.profiles {
		for _, path := range scopes[:w.fleet.scopes] {
			if !c.removed {
				config.Pools = append(config.Pools, pitcrew.Pool{Profile: c.profile(), Backend: m.backend, Scope: byURL["https://github.example/"+path]})
			}
		}
	}
	return config
}

func (w *world) reload() {
	if w.manager != nil {
		w.must(w.manager.Apply(w.t.Context(), w.config()))
	}
}

// detach stops the manager in good order, and leaves its workers.
func (w *world) detach() {
	w.manager.Detach()
	<-w.manager.done
	w.manager.stop()
	w.manager = nil
}

// kill stops the manager as SIGKILL would: it says and saves nothing more.
func (w *world) kill() {
	if w.manager == nil {
		return
	}
	w.manager.dead.Store(true)
	saved, err := os.ReadFile(w.stateFile())
	w.detach()
	if err == nil {
		w.must(os.WriteFile(w.stateFile(), saved, 0o600))
	}
}

func (w *world) stateFile() string { return filepath.Join(w.stateDir, "state.json") }
