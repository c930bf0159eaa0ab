package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/text/redact"
	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	formerInterval = 15 * time.Second
	// formerPatience outlasts an engine that starts late or is being upgraded.
	formerPatience = time.Hour
)

// A former is a place that an earlier manager used, and no profile of this one has.
type former struct {
	place
	backend backend.Backend
	// silence is why it could not be listed at the last look, or nil.
	silence error
}

// A whereabouts knows every place where the installation may have workers.
type whereabouts struct {
	// used holds those of every config that this process has had. None is forgotten,
	// as a rollout may leave an old spec serving. The manager watches them itself.
	used    []place
	formers []former
	conns   *connections
	// saved is what the state directory holds, and unsaved is why it is behind, or nil.
	saved   []place
	unsaved error
}

// recall compares the first config with the state directory. The result is
// usable despite an error, which says what cannot be searched.
func recall(p Process, first setup) (whereabouts, []error) {
	w := whereabouts{used: first.places, conns: newConnections()}
	var problems []error
	earlier, err := readPlaces(first.StateDir)
	if w.saved = earlier; err != nil {
		problems = append(problems, err)
	}
	if len(earlier) == 0 && len(w.used) == 0 { // the state directory may have been lost
		earlier = []place{p.placeOf(config.Profile{}).public()}
	}
	for _, at := range union(w.used, earlier)[len(w.used):] {
		if b, err := at.open(w.conns); err != nil {
			problems = append(problems, fmt.Errorf("%v: %w", at, err))
		} else {
			w.formers = append(w.formers, former{place: at, backend: b})
		}
	}
	return w, problems
}

// complete returns a setup's config with the former places that it does not use.
func (w *whereabouts) complete(s setup) pitcrew.Config {
	c := s.Config
	c.FormerBackends = slices.Clone(c.FormerBackends)
	for _, f := range w.formers {
		if !slices.ContainsFunc(s.places, f.is) {
			c.FormerBackends = append(c.FormerBackends, f.backend)
		}
	}
	return c
}

// use notes that workers may be made in these places from now on.
func (w *whereabouts) use(places []place) {
	w.used = union(places, w.used)
	for _, at := range places {
		w.forget(at)
	}
}

func (w *whereabouts) forget(at place) {
	w.formers = slices.DeleteFunc(w.formers, func(f former) bool { return f.is(at) })
}

// save records every place, and those that are about to be used.
func (w *whereabouts) save(stateDir string, coming ...place) {
	all := union(coming, w.used)
	for _, f := range w.formers {
		all = union(all, []place{f.place})
	}
	if w.unsaved = nil; !slices.Equal(all, w.saved) {
		if w.unsaved = savePlaces(stateDir, all); w.unsaved == nil {
			w.saved = all
		}
	}
}

func (w *whereabouts) warnings() (all []string) {
	for _, f := range w.formers {
		if f.silence != nil {
			all = append(all, redact.Secrets(fmt.Sprintf(
				"%v, which no profile uses any more, cannot be searched for workers, and is forgotten if that lasts an hour: %v", f.place, f.silence)))
		}
	}
	if w.unsaved != nil {
		all = append(all, "the backends in use cannot be recorded, so a restart finds workers only on those of its config: "+w.unsaved.Error())
	}
	return all
}

// A sighting is the outcome of one look at a former place.
type sighting struct {
	former
	// final means that the place is empty, or has been silent for too long.
	final bool
}

func (f former) workers(ctx context.Context, owner string) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	workers, err := f.backend.List(ctx, owner)
	return len(workers), err
}

// watch sends sightings until one is final, or ctx ends.
func (f former) watch(ctx context.Context, owner string, sightings chan<- sighting) {
	for answered := time.Now(); ctx.Err() == nil; {
		var left int
		if left, f.silence = f.workers(ctx, owner); f.silence == nil {
			answered = time.Now()
		}
		final := f.silence == nil && left == 0 || time.Since(answered) >= formerPatience
		select {
		case sightings <- sighting{f, final}:
		case <-ctx.Done():
		}
		if final {
			return
		}
		timing.Sleep(ctx, formerInterval)
	}
}

// see takes in a sighting, and stops the manager's search of a place that is done with.
func (r *reloader) see(ctx context.Context, s sighting) {
	i := slices.IndexFunc(r.places.formers, func(f former) bool { return f.is(s.place) })
	if i < 0 || ctx.Err() != nil { // a reload has put it back in use
		return
	}
	if r.places.formers[i] = s.former; s.final {
		r.places.forget(s.place)
	}
	if r.publish(r.setbacks); !s.final {
		return
	}
	if err := r.manager.Apply(ctx, r.places.complete(r.current)); err != nil {
		return // it is shutting down
	}
	if s.silence != nil {
		r.in.logger.Warn(s.String()+" is forgotten: remove any workers that are left there", "detail", redact.Secrets(s.silence.Error()))
	} else {
		r.in.logger.Info("no worker is left on " + s.String() + ", which no profile uses any more")
	}
}
