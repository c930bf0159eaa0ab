package metrics

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// check serves 200 if the manager answers and has no faults, and otherwise 503 with a line for each.
func (m *Metrics) check(faults func(lifecycle.Status) []string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		found := []string{"the manager does not answer"}
		if status, err := m.config.Status(ctx); err == nil {
			found = faults(status)
		}
		w.Header().Set("Cache-Control", "no-store")
		if len(found) > 0 {
			http.Error(w, strings.Join(found, "\n"), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	}
}

// AnonymousReadiness answers as /readyz does, but names no profile.
func (m *Metrics) AnonymousReadiness() http.Handler {
	return m.check(func(s lifecycle.Status) []string { return unready(s, false) })
}

// unready lists what keeps a manager from serving its config. Withheld and paused
// pools do as they were told. It gives codes alone, since details name scopes and paths.
func unready(s lifecycle.Status, named bool) (faults []string) {
	if s.ShuttingDown {
		return []string{"shutting down"}
	}
	for _, p := range s.Pools {
		if p.Condition == lifecycle.Connecting || p.Condition == lifecycle.Failing {
			fault := fmt.Sprintf("%s (%s)", p.Condition, p.Reason)
			if named {
				fault = p.Profile + ": " + fault
			}
			faults = append(faults, fault)
		}
	}
	slices.Sort(faults)
	return slices.Compact(faults)
}
