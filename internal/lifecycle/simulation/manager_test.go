package simulation

import (
	"encoding/json"
	"log/slog"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/lifecycle/harness"
	"github.com/pitcrew/pitcrew/profile"
)

// manager is one process. Once it is killed, nothing that it does reaches the world.
type manager struct {
	*harness.Process
	backend *connection
	scopes  map[string]github.Scope // by URL
}

func (w *world) statusJSON() []byte {
	text, err := json.Marshal(w.manager.MustStatus())
	w.must(err)
	return text
}

func (w *world) start() {
	w.note("start")
	process := w.NewProcess()
	w.manager = &manager{Process: process, backend: &connection{host: w.host, process: process}}
	w.signIn()
	process.Start(w.config())
}

// signIn makes new scopes, as a rotated credential does.
func (w *world) signIn() {
	m := w.manager
	m.scopes = map[string]github.Scope{}
	for _, path := range scopes {
		m.scopes[harness.URL(path)] = m.ScopeOf(path)
	}
}

func (w *world) config() pitcrew.Config {
	m := w.manager
	byURL := m.scopes
	config := pitcrew.Config{
		StateDir:       w.StateDir,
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
				config.Pools = append(config.Pools, pitcrew.Pool{Profile: c.profile(), Backend: m.backend, Scope: byURL[harness.URL(path)]})
			}
		}
	}
	return config
}

func (w *world) reload() {
	if w.manager != nil {
		w.manager.MustApply(w.config())
	}
}

func (w *world) detach() {
	w.manager.DetachAndWait()
	w.manager = nil
}

func (w *world) kill() {
	if w.manager != nil {
		w.manager.Kill()
		w.manager = nil
	}
}
