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

// A reservation is what a worker has to itself until it exits. It is kept in a
// label, so the engine's listing says what is taken, whoever made the worker.
type reservation struct {
	Devices []string `json:"devices,omitempty"`
	// Copies maps the name of each cache's volume to the cache's cap.
	Copies map[string]int64 `json:"copies,omitempty"`
	// Image is one to measure them in.
	Image string `json:"image,omitempty"`
}

func reservationOf(labels map[string]string) (h reservation) {
	if text := labels[reservationLabel]; text != "" {
		_ = json.Unmarshal([]byte(text), &h) // a label that PitCrew did not write holds nothing
	}
	return h
}

func (h reservation) names() []string {
	return slices.AppendSeq(slices.Clone(h.Devices), maps.Keys(h.Copies))
}

// A allocation is a holding, and the settings that give it to a worker.
type allocation struct {
	reserved              reservation
	devices               []container.DeviceMapping
	gpus                  []container.DeviceRequest
	mounts, sidecarMounts []mount.Mount
}

// chooseAllocation picks a lot from each pool and a copy of each cache. copies holds
// those that may be used, warmest first.
func (s workerSettings) chooseAllocation(req backend.Request, l imageLayout, copies []string, taken map[string]bool) (allocation, error) {
	var g allocation
	for _, p := range s.devicePools {
		group, ok := p.firstFree(taken)
		if !ok {
			return g, fmt.Errorf("%w: other workers have all that is in %s", backend.ErrNoRoom, p.key)
		}
		g.reserved.Devices = append(g.reserved.Devices, group.names...)
		g.devices = append(g.devices, group.devices...)
		g.gpus = append(g.gpus, group.gpus...)
	}
	if len(s.caches) > 0 {
		g.reserved.Copies = map[string]int64{}
		g.reserved.Image = req.Image
	}
	for _, c := range s.caches {
		m := c.mount(req, l, copies, taken)
		g.reserved.Copies[m.Source] = c.MaxSize
		if c.belongsToSidecar() {
			g.sidecarMounts = append(g.sidecarMounts, m)
		} else {
			g.mounts = append(g.mounts, m)
		}
	}
	return g, nil
}

// A pendingAllocations has the grants of this process that a listing may not show yet.
type pendingAllocations struct {
	mu        sync.Mutex
	createdAt map[*allocation]time.Time // when its container's create returned. Zero until then
}

// allocate lets choose pick from what is taken neither in a listing that began at
// a given time nor since. Calling settle says that later listings tell the truth.
func (l *pendingAllocations) allocate(listed time.Time, taken map[string]bool, choose func() (allocation, error)) (g allocation, markCreated func(), err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for other, at := range l.createdAt {
		switch {
		case at.IsZero() || !at.Before(listed):
			for _, name := range other.reserved.names() {
				taken[name] = true
			}
		case time.Since(at) > 2*queryTimeout: // no listing is that old
			delete(l.createdAt, other)
		}
	}
	g, err = choose()
	if err != nil {
		return g, nil, err
	}
	if l.createdAt == nil {
		l.createdAt = map[*allocation]time.Time{}
	}
	l.createdAt[&g] = time.Time{}
	return g, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.createdAt[&g] = time.Now()
	}, nil
}

// createWithAllocation has a worker's container created with things that no other has. The
// engine has no lock to offer, so another process may choose the same at the
// same time. Each looks again before it starts its container, and gives way.
func (b *Backend) createWithAllocation(ctx context.Context, req backend.Request, l imageLayout, create func(allocation) (*worker, error)) (*worker, error) {
	const attempts = 3
	e := b.engine
	for attempt := 1; ; attempt++ {
		var copies []string
		if len(b.settings.caches) > 0 && attempt < attempts { // a new copy is nobody else's choice
			var err error
			copies, err = e.usableCopies(ctx, req, l)
			if err != nil {
				return nil, err
			}
		}
		listed := time.Now()
		taken, err := e.takenNames(ctx, "")
		if err != nil {
			return nil, err
		}
		// A copy is dropped before it stops being taken, which may have been since it was listed.
		copies = slices.DeleteFunc(copies, e.caches.isEvicted)
		g, markCreated, err := e.allocations.allocate(listed, taken, func() (allocation, error) { return b.settings.chooseAllocation(req, l, copies, taken) })
		if err != nil {
			return nil, err
		}
		w, err := create(g)
		markCreated()
		if err != nil {
			return nil, err
		}
		e.caches.markNew(g.reserved, copies)
		taken, err = e.takenNames(ctx, w.id)
		if err != nil {
			return nil, err
		}
		conflicts := slices.ContainsFunc(g.reserved.names(), func(name string) bool { return taken[name] })
		if !conflicts {
			return w, nil
		}
		if err := e.removeContainer(ctx, w.id); err != nil {
			return nil, e.explain("remove "+w.name, err)
		}
		e.workers.forget(w)
		if attempt == attempts {
			return nil, fmt.Errorf("%w: another manager is taking the same devices", backend.ErrNoRoom)
		}
	}
}

// takenNames returns what the workers of every owner hold, except for one container.
func (e *engine) takenNames(ctx context.Context, exceptID string) (map[string]bool, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	containers, err := e.api.ContainerList(ctx, container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", reservationLabel))})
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
		reserved := reservationOf(c.Labels)
		if c.State == container.StateExited || c.State == container.StateDead {
			reserved.Devices = nil // its copies stay taken until checkCopies has seen how it ended
		}
		for _, name := range reserved.names() {
			taken[name] = true
		}
	}
	// A container that somebody else has removed is in no listing.
	for _, name := range e.workers.uncheckedCopies(exceptID) {
		taken[name] = true
	}
	return taken, nil
}
