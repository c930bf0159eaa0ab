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

// A reservation is the devices and cache copies that a worker has to itself until it exits. It is kept in a label,
// so the engine's listing shows what is in use, whichever process made the worker.
type reservation struct {
	Devices []string `json:"devices,omitempty"`
	// Copies maps the name of each cache's volume to the cache's size limit.
	Copies map[string]int64 `json:"copies,omitempty"`
	// Image is an image in which to measure them.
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

// An allocation is a reservation, and the container settings that give it to a worker.
type allocation struct {
	reserved              reservation
	devices               []container.DeviceMapping
	gpus                  []container.DeviceRequest
	mounts, sidecarMounts []mount.Mount
}

// chooseAllocation picks a free group from each device pool and a free copy of each cache. copies holds those that
// may be used, warmest first.
func (s workerSettings) chooseAllocation(req backend.Request, l imageLayout, copies []string, taken map[string]bool) (allocation, error) {
	var g allocation
	for _, p := range s.devicePools {
		group, ok := p.firstFree(taken)
		if !ok {
			return g, fmt.Errorf("%w: other workers are using every device in %s", backend.ErrNoRoom, p.key)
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

// pendingAllocations holds this process's allocations that the engine's listing may not show yet.
type pendingAllocations struct {
	mu        sync.Mutex
	createdAt map[*allocation]time.Time // when its container's create returned. Zero until then
}

// allocate adds to taken what has been allocated since the listing began, and then calls choose. The caller calls
// markCreated once its create call has returned, as later listings will show the container.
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

// createWithAllocation creates a worker's container with devices and cache copies that no other worker has. The
// engine offers no lock, so another process may choose the same ones at the same time. Each process therefore
// checks again before it starts its container, and removes the container if there is a conflict.
func (b *Backend) createWithAllocation(ctx context.Context, req backend.Request, l imageLayout, create func(allocation) (*worker, error)) (*worker, error) {
	const attempts = 3
	e := b.engine
	for attempt := 1; ; attempt++ {
		var copies []string
		if len(b.settings.caches) > 0 && attempt < attempts { // the last attempt takes new copies, which cannot conflict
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
		// A copy may have been evicted and freed since it was listed.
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

// takenNames returns the devices and copies that the workers of every owner have reserved, except for one
// container's.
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
