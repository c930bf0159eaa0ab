package reload

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/text/redact"
	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	searchInterval = 15 * time.Second
	searchTimeout  = 10 * time.Second
	// forgetAfter outlasts an engine that starts late or is being upgraded.
	forgetAfter = time.Hour
)

// A formerBackend is a location that an earlier manager used, and that no profile of this one has.
type formerBackend struct {
	location assemble.Location
	backend  backend.Backend
	// listErr is why the last search failed, or nil.
	listErr error
}

// A locationTracker knows every location where the installation may have workers.
type locationTracker struct {
	// used holds those of every config that this process has had. None is forgotten,
	// as a rollout may leave an old spec serving. The manager watches them itself.
	used   []assemble.Location
	former []formerBackend
	conns  *assemble.Connections
	// saved is what the state directory holds, and saveErr is why that is out of date, or nil.
	saved   []assemble.Location
	saveErr error
}

// loadLocations compares the first config with the state directory. The tracker is
// usable despite the errors, which say what cannot be searched.
func loadLocations(env assemble.Environment, first assemble.Setup) (locationTracker, []error) {
	var errs []error
	earlier, err := assemble.ReadLocations(first.StateDir)
	if err != nil {
		errs = append(errs, err)
	}
	t := locationTracker{used: first.Locations, saved: earlier, conns: assemble.NewConnections()}
	hasBackend := len(first.Pools) > 0 || len(first.FormerBackends) > 0
	if len(earlier) == 0 && !hasBackend { // the state directory may have been lost
		earlier = []assemble.Location{env.LocationOf(config.Profile{})}
	}
	unused := assemble.MergeLocations(t.used, earlier)[len(t.used):]
	for _, location := range unused {
		b, err := location.Open(t.conns)
		if err != nil {
			errs = append(errs, fmt.Errorf("%v: %w", location, err))
			continue
		}
		t.former = append(t.former, formerBackend{location: location, backend: b})
	}
	return t, errs
}

// withFormerBackends returns a setup's config, with the former backends that it does not use.
func (t *locationTracker) withFormerBackends(s assemble.Setup) pitcrew.Config {
	c := s.Config
	c.FormerBackends = slices.Clone(c.FormerBackends)
	for _, f := range t.former {
		if !slices.ContainsFunc(s.Locations, f.location.Same) {
			c.FormerBackends = append(c.FormerBackends, f.backend)
		}
	}
	return c
}

// use notes that workers may be made in these locations from now on.
func (t *locationTracker) use(locations []assemble.Location) {
	t.used = assemble.MergeLocations(locations, t.used)
	for _, location := range locations {
		t.forget(location)
	}
}

func (t *locationTracker) forget(location assemble.Location) {
	t.former = slices.DeleteFunc(t.former, func(f formerBackend) bool { return f.location.Same(location) })
}

// save records every location, and those that are about to be used.
func (t *locationTracker) save(stateDir string, upcoming ...assemble.Location) {
	all := assemble.MergeLocations(upcoming, t.used)
	for _, f := range t.former {
		all = assemble.MergeLocations(all, []assemble.Location{f.location})
	}
	t.saveErr = nil
	if slices.Equal(all, t.saved) {
		return
	}
	t.saveErr = assemble.SaveLocations(stateDir, all)
	if t.saveErr == nil {
		t.saved = all
	}
}

func (t *locationTracker) warnings() []string {
	var all []string
	for _, f := range t.former {
		if f.listErr != nil {
			all = append(all, redact.Secrets(fmt.Sprintf(
				"%v, which no profile uses any more, cannot be checked for workers. PitCrew stops trying after an hour: %v", f.location, f.listErr)))
		}
	}
	if t.saveErr != nil {
		all = append(all, "the list of backends in use cannot be saved, so after a restart PitCrew finds workers only on the backends in its config: "+t.saveErr.Error())
	}
	return all
}

// A searchResult is the outcome of one search of a former backend.
type searchResult struct {
	formerBackend
	// final means that the backend has no workers, or has not answered for too long.
	final bool
}

// countWorkers also counts those whose files are kept, as the manager has yet to remove these.
func (f formerBackend) countWorkers(ctx context.Context, owner string) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	workers, err := f.backend.List(ctx, owner)
	keeper, keeps := backend.As[backend.Keeper](f.backend)
	if err != nil || !keeps {
		return len(workers), err
	}
	kept, err := keeper.ListKept(ctx, owner)
	return len(workers) + len(kept), err
}

// watch searches the backend again and again, until a result is final or ctx ends.
func (f formerBackend) watch(ctx context.Context, owner string, results chan<- searchResult) {
	lastAnswer := time.Now()
	for ctx.Err() == nil {
		workers, err := f.countWorkers(ctx, owner)
		f.listErr = err
		if err == nil {
			lastAnswer = time.Now()
		}
		empty := err == nil && workers == 0
		final := empty || time.Since(lastAnswer) >= forgetAfter
		select {
		case results <- searchResult{f, final}:
		case <-ctx.Done():
		}
		if final {
			return
		}
		timing.Sleep(ctx, searchInterval)
	}
}

// applySearch records a search. After a final one, the manager stops searching that backend too.
func (r *Reloader) applySearch(ctx context.Context, s searchResult) {
	i := slices.IndexFunc(r.locations.former, func(f formerBackend) bool { return f.location.Same(s.location) })
	if i < 0 || ctx.Err() != nil { // a reload has put it back in use
		return
	}
	r.locations.former[i] = s.formerBackend
	if !s.final {
		r.publish(r.problems)
		return
	}
	r.locations.forget(s.location)
	r.publish(r.problems)
	if err := r.manager.Apply(ctx, r.managerConfig(r.current)); err != nil {
		return // it is shutting down
	}
	if s.listErr != nil {
		r.options.Logger.Warn(s.location.String()+" is no longer checked: remove any workers that are left there", "detail", redact.Secrets(s.listErr.Error()))
	} else {
		r.options.Logger.Info("no worker is left on " + s.location.String() + ", which no profile uses any more")
	}
}

// ForgetUnreachable drops the former backends that do not answer now, and returns a warning for each.
// It is for a reloader that is not running.
func (r *Reloader) ForgetUnreachable(ctx context.Context, owner string) []string {
	var warnings []string
	for _, f := range slices.Clone(r.locations.former) {
		if _, err := f.countWorkers(ctx, owner); err != nil {
			r.locations.forget(f.location)
			warnings = append(warnings, redact.Secrets(fmt.Sprintf("%v, which no profile uses any more, is left as it is: %v", f.location, err)))
		}
	}
	return warnings
}
