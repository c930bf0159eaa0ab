package web

import (
	"context"
	"net/http"
	"strings"

	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/guard"
	"github.com/pitcrew/pitcrew/internal/daemon/health"
	"github.com/pitcrew/pitcrew/internal/daemon/peers"
	"github.com/pitcrew/pitcrew/internal/daemon/release"
	"github.com/pitcrew/pitcrew/internal/daemon/scrape"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/console"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/lifecycle/metrics"
	"github.com/pitcrew/pitcrew/profile"
)

// A Site is what a daemon shows over HTTP. Set its fields before it is served.
type Site struct {
	Console console.Handler
	Metrics metrics.Collector
	// MetricsToken guards the metrics. Empty means that they are served on loopback only.
	MetricsToken profile.Secret

	// api is nil unless ShowPeers has been called.
	api *peers.API
}

// NewSite returns the site of a manager. Its history may be nil. The extra profiles are those that no file holds.
func NewSite(status func(context.Context) (lifecycle.Status, error), store *history.Store, inForce func() config.File, extra ...console.Profile) *Site {
	return &Site{
		Console: console.Handler{
			Status:   status,
			History:  store,
			Config:   func() string { return inForce().Masked() },
			Profiles: func() []console.Profile { return append(consoleProfiles(inForce()), extra...) },
		},
		Metrics: metrics.Collector{Status: status, Version: release.Version()},
	}
}

func consoleProfiles(file config.File) []console.Profile {
	var all []console.Profile
	for _, p := range file.Profiles {
		all = append(all, console.Profile{
			Profile:    p.Value.Profile(p.Name),
			Location:   p.Value.Timezone.Location(),
			HourlyCost: float64(p.Value.HourlyCost),
		})
	}
	return all
}

// Routes returns the handler for a server at the address listen. All of it is under the console's prefix.
// The health checks are open to all, as a probe has no token and may use any host name.
// The API shows jobs, so it needs the console's token, and is not served without one.
func (s *Site) Routes(listen string) http.Handler {
	status := s.Console.Status
	isLocal := func(r *http.Request) bool { return !guard.Exposed(listen, r) }
	mux := http.NewServeMux()
	mux.Handle("/", &s.Console)
	mux.Handle("/metrics", guard.Handler(listen, s.MetricsToken, scrape.Handler(&s.Metrics)))
	mux.Handle("/healthz", guard.ReadOnly(health.Live(status)))
	mux.Handle("/readyz", guard.ReadOnly(health.Ready(status, isLocal)))
	if s.api != nil && s.Console.Token.Reveal() != "" {
		mux.Handle(peers.APIPrefix, guard.Handler(listen, s.Console.Token, s.api.Routes()))
	}
	return s.underPrefix(mux)
}

// underPrefix takes the prefix off the requests for the API, the metrics and the health checks. The console needs the whole path.
func (s *Site) underPrefix(mux *http.ServeMux) http.HandlerFunc {
	stripped := http.StripPrefix(s.Console.Prefix, mux)
	return func(w http.ResponseWriter, r *http.Request) {
		path := strings.TrimPrefix(r.URL.Path, s.Console.Prefix)
		switch {
		case path == "/metrics", path == "/healthz", path == "/readyz", strings.HasPrefix(path, peers.APIPrefix):
			stripped.ServeHTTP(w, r)
		default:
			s.Console.ServeHTTP(w, r)
		}
	}
}
