package web

import (
	"context"
	"net/http"

	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/guard"
	"github.com/pitcrew/pitcrew/internal/daemon/health"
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
}

// NewSite returns the site of a manager. Its history may be nil.
func NewSite(status func(context.Context) (lifecycle.Status, error), store *history.Store, inForce func() config.File) *Site {
	return &Site{
		Console: console.Handler{
			Status:   status,
			History:  store,
			Config:   func() string { return inForce().Masked() },
			Profiles: func() []console.Profile { return consoleProfiles(inForce()) },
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

// Routes returns the handler for a server at the address listen.
// The health checks are open to all, as a probe has no token and may use any host name.
func (s *Site) Routes(listen string) http.Handler {
	status := s.Console.Status
	mux := http.NewServeMux()
	mux.Handle("/", &s.Console)
	mux.Handle("/metrics", guard.Handler(listen, s.MetricsToken, scrape.Handler(&s.Metrics)))
	mux.Handle("/healthz", guard.ReadOnly(health.Live(status)))
	mux.Handle("/readyz", guard.ReadOnly(health.Ready(status, guard.Loopback(listen))))
	return mux
}
