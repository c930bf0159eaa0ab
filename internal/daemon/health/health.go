// Package health answers a manager's liveness and readiness checks.
package health

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// statusTimeout is how long a check waits for the manager.
const statusTimeout = 5 * time.Second

// A StatusFunc returns the manager's state.
type StatusFunc func(context.Context) (lifecycle.Status, error)

// Live passes while the manager answers.
func Live(status StatusFunc) http.Handler {
	return check(status, func(*http.Request, lifecycle.Status) []string { return nil })
}

// Ready passes while the manager answers, is not shutting down, and has no pool that is connecting or failing.
// For a request that namesProfiles accepts, each fault says which profile has it.
func Ready(status StatusFunc, namesProfiles func(*http.Request) bool) http.Handler {
	return check(status, func(r *http.Request, s lifecycle.Status) []string { return readinessFaults(s, namesProfiles(r)) })
}

// check serves 200 if the manager answers and has no faults, and otherwise 503 with a line for each.
func check(status StatusFunc, faultsOf func(*http.Request, lifecycle.Status) []string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), statusTimeout)
		defer cancel()
		faults := []string{"the manager does not answer"}
		if s, err := status(ctx); err == nil {
			faults = faultsOf(r, s)
		}
		w.Header().Set("Cache-Control", "no-store")
		if len(faults) > 0 {
			http.Error(w, strings.Join(faults, "\n"), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	}
}

// readinessFaults lists what keeps a manager from serving its config. Withheld and paused
// pools do as they were told. It gives only codes, since details name scopes and paths.
func readinessFaults(s lifecycle.Status, nameProfiles bool) []string {
	if s.ShuttingDown {
		return []string{"shutting down"}
	}
	var faults []string
	for _, p := range s.Pools {
		if p.Condition != lifecycle.Connecting && p.Condition != lifecycle.Failing {
			continue
		}
		fault := fmt.Sprintf("%s (%s)", p.Condition, p.Reason)
		if nameProfiles {
			fault = p.Profile + ": " + fault
		}
		faults = append(faults, fault)
	}
	slices.Sort(faults)
	return slices.Compact(faults)
}
