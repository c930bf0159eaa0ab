package docker

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/mount"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
)

// A holding is what a worker has to itself until it exits. It is kept in a
// label, so the engine's listing says what is taken, whoever made the worker.
type holding struct {
	Devices []string `json:"devices,omitempty"`
	// Copies maps the name of each cache's volume to the cache's cap.
	Copies map[string]int64 `json:"copies,omitempty"`
	// Image is one to measure them in.
	Image string `json:"image,omitempty"`
}

func holdingOf(labels map[string]string) (h holding) {
	if text := labels[holdsLabel]; text != "" {
		_ = json.Unmarshal([]byte(text), &h) // a label that PitCrew did not write holds nothing
	}
	return h
}

func (h holding) names() []string {
	return slices.AppendSeq(slices.Clone(h.Devices), maps.Keys(h.Copies))
}

// A grant is a holding, and the settings that give it to a worker.
type grant struct {
	holding               holding
	devices               []container.DeviceMapping
	gpus                  []container.DeviceRequest
	mounts, sidecarMounts []mount.Mount
}

// choose picks a lot from each pool and a copy of each cache. copies holds
// those that may be used, warmest first.
func (s shape) choose(req backend.Request, l layout, copies []string, taken map[string]bool) (grant, error) {
	var g grant
	for _, p := range s.pools {
		lot, ok := p.free(taken)
		if !ok {
			return g, fmt.Errorf("%w: other workers have all that is in %s", backend.ErrNoRoom, p.key)
		}
		g.holding.Devices = append(g.holding.Devices, lot.names...)
		g.devices = append(g.devices, lot.devices...)
		g.gpus = append(g.gpus, lot.gpus...)
	}
	if len(s.caches) > 0 {
		g.holding.Copies = map[string]int64{}
		g.holding.Image = req.Image
	}
	for _, c := range s.caches {
		m := c.mount(req, l, copies, taken)
		g.holding.Copies[m.Source] = c.MaxSize
		if c.isSidecars() {
			g.sidecarMounts = append(g.sidecarMounts, m)
		} else {
			g.mounts = append(g.mounts, m)
		}
	}
	return g, nil
}

// A ledger has the grants of this process that a listing may not show yet.
type ledger struct {
	mu      sync.Mutex
	settled map[*grant]time.Time // when its container's create returned. Zero until then
}

// grant lets choose pick from what is taken neither in a listing that began at
// a given time nor since. Calling settle says that later listings tell the truth.
func (l *ledger) grant(listed time.Time, taken map[string]bool, choose func() (grant, error)) (g grant, settle func(), err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for other, at := range l.settled {
		switch {
		case at.IsZero() || !at.Before(listed):
			for _, name := range other.holding.names() {
				taken[name] = true
			}
		case time.Since(at) > 2*queryTimeout: // no listing is that old
			delete(l.settled, other)
		}
	}
	g, err = choose()
	if err != nil {
		return g, nil, err
	}
	if l.settled == nil {
		l.settled = map[*grant]time.Time{}
	}
	l.settled[&g] = time.Time{}
	return g, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.settled[&g] = time.Now()
	}, nil
}

// withGrant has a worker's container created with things that no other has. The
// engine has no lock to offer, so another process may choose the same at the
// same time. Each looks again before it starts its container, and gives way.
func (b *Backend) withGrant(ctx context.Context, req backend.Request, l layout, create func(grant) (*worker, error)) (*worker, error) {
	const attempts = 3
	e := b.engine
	for attempt := 1; ; attempt++ {
		var copies []string
		if len(b.shape.caches) > 0 && attempt < attempts { // a new copy is nobody else's choice
			var err error
			copies, err = e.usableCopies(ctx, req, l)
			if err != nil {
				return nil, err
			}
		}
		listed := time.Now()
		taken, err := e.taken(ctx, "")
		if err != nil {
			return nil, err
		}
		// A copy is dropped before it stops being taken, which may have been since it was listed.
		copies = slices.DeleteFunc(copies, e.shelf.isEvicted)
		g, settle, err := e.ledger.grant(listed, taken, func() (grant, error) { return b.shape.choose(req, l, copies, taken) })
		if err != nil {
			return nil, err
		}
		w, err := create(g)
		settle()
		if err != nil {
			return nil, err
		}
		e.shelf.made(g.holding, copies)
		taken, err = e.taken(ctx, w.id)
		if err != nil {
			return nil, err
		}
		conflicts := slices.ContainsFunc(g.holding.names(), func(name string) bool { return taken[name] })
		if !conflicts {
			return w, nil
		}
		if err := e.remove(ctx, w.id); err != nil {
			return nil, e.explain("remove "+w.name, err)
		}
		e.workers.forget(w)
		if attempt == attempts {
			return nil, fmt.Errorf("%w: another manager is taking the same devices", backend.ErrNoRoom)
		}
	}
}

// taken returns what the workers of every owner hold, except for one container.
func (e *engine) taken(ctx context.Context, exceptID string) (map[string]bool, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	containers, err := e.api.ContainerList(ctx, container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", holdsLabel))})
	if err != nil {
		return nil, e.explain("list the devices and caches in use", err)
	}
	taken := map[string]bool{}
	for _, c := range containers {
		// The listing may lag behind the answer to a wait.
		w := e.workers.get(cmp.Or(c.Labels[sidecarLabel], c.Labels[dockerhost.WorkerLabel]))
		if c.ID == exceptID || (w != nil && w.finished.Load()) {
			continue
		}
		held := holdingOf(c.Labels)
		if c.State == container.StateExited || c.State == container.StateDead {
			held.Devices = nil // its copies stay taken until checkCopies has seen how it ended
		}
		for _, name := range held.names() {
			taken[name] = true
		}
	}
	// A container that somebody else has removed is in no listing.
	for _, name := range e.workers.uncheckedCopies(exceptID) {
		taken[name] = true
	}
	return taken, nil
}
