package simulation

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/internal/lifecycle/harness"
	"github.com/pitcrew/pitcrew/profile"
)

// hostFault is what becomes of the calls that a fault affects.
type hostFault string

const (
	refuse    hostFault = "refuse"
	hang      hostFault = "hang"
	loseReply hostFault = "lose the reply"
	beFull    hostFault = "be full"
)

var errEngine = errors.New("the engine is broken")

// host is the machine, which outlives every manager and checks what each does to it.
type host struct {
	*backendtest.Memory
	world *world

	mu      sync.Mutex
	fleet   fleet
	fault   hostFault
	method  string // the method that the fault affects; empty means all
	leases  map[string]lease
	configs map[string]string // by worker
}

type lease struct {
	profile string
	cost    int
	coming  bool // a call is making it active
}

func newHost(w *world) *host {
	h := &host{world: w, leases: map[string]lease{}, configs: map[string]string{}}
	h.Memory = w.NewHost(oneOf(w, 0, 500*time.Millisecond, 5*time.Second), nil)
	return h
}

func (h *host) setFault(fault hostFault, method string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.fault = fault
	h.method = method
}

// admit checks that a worker that is about to become active fits the budget and its max.
func (h *host) admit(name string, l lease) (settled func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	active := map[string]bool{}
	for _, w := range h.Workers() {
		active[w.Name] = w.Phase != backend.Parked && w.Phase != backend.Exited
	}
	l.coming = true
	h.leases[name] = l

	held, siblings := 0, 0
	for name, other := range h.leases {
		if other.coming || active[name] {
			held += other.cost
			if other.profile == l.profile {
				siblings++
			}
		}
	}
	if budget := h.fleet.budget; budget > 0 && held > budget {
		h.world.failf("%s takes the host to %d, over its budget of %d", name, held, budget)
	}
	if limit := h.fleet.class(l.profile).capacity.Max; siblings > limit {
		h.world.failf("%s is worker %d of a profile whose max is %d", name, siblings, limit)
	}
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		l.coming = false
		h.leases[name] = l
	}
}

// connection is one process's way to the host.
type connection struct {
	host    *host
	process *harness.Process
}

// call runs do as the fault in force allows.
func (c *connection) call(ctx context.Context, method string, do func() error) error {
	h := c.host
	h.mu.Lock()
	fault := h.fault
	if h.method != "" && h.method != method {
		fault = ""
	}
	h.mu.Unlock()
	switch {
	case c.process.Killed():
		return harness.ErrKilled
	case fault == refuse:
		return errEngine
	case fault == hang:
		<-ctx.Done()
		return ctx.Err()
	case fault == beFull && method == "Prepare":
		return backend.ErrNoRoom
	case fault == loseReply:
		return errors.Join(errEngine, ignoreNotFound(do()))
	}
	return do()
}

func ignoreNotFound(err error) error {
	if errors.Is(err, backend.ErrNotFound) {
		return nil
	}
	return err
}

func (c *connection) Resolve(ctx context.Context, req backend.ResolveRequest) (resolved backend.Resolved, err error) {
	err = c.call(ctx, "Resolve", func() (err error) {
		resolved, err = c.host.Resolve(ctx, req)
		return err
	})
	return resolved, err
}

func (c *connection) Prepare(ctx context.Context, req backend.Request) error {
	return c.call(ctx, "Prepare", func() error {
		var cost profile.Quantities
		if err := json.Unmarshal([]byte(req.Metadata["cost"]), &cost); err != nil {
			c.host.world.failf("%s carries no cost: %v", req.Name, err)
		}
		defer c.host.admit(req.Name, lease{profile: req.Spec.Name, cost: int(cost[profile.Units])})()
		return c.host.Prepare(ctx, req)
	})
}

func (c *connection) Park(ctx context.Context, name string) error {
	return c.call(ctx, "Park", func() error { return c.host.Park(ctx, name) })
}

func (c *connection) Unpark(ctx context.Context, name string) error {
	return c.call(ctx, "Unpark", func() error {
		h := c.host
		h.mu.Lock()
		l := h.leases[name]
		l.cost = min(l.cost, h.fleet.class(l.profile).cost)
		h.mu.Unlock()
		defer h.admit(name, l)()
		return h.Unpark(ctx, name)
	})
}

func (c *connection) Launch(ctx context.Context, req backend.Request, jit profile.Secret) error {
	return c.call(ctx, "Launch", func() error {
		h := c.host
		h.mu.Lock()
		if h.configs[req.Name] != "" {
			h.world.failf("%s is launched twice", req.Name)
		}
		h.configs[req.Name] = jit.Reveal()
		h.mu.Unlock()
		return h.Launch(ctx, req, jit)
	})
}

func (c *connection) Wait(ctx context.Context, name string) (exit backend.Exit, err error) {
	err = c.call(ctx, "Wait", func() (err error) {
		exit, err = c.host.Wait(ctx, name)
		return err
	})
	return exit, err
}

func (c *connection) Output(ctx context.Context, req backend.OutputRequest) iter.Seq2[backend.Line, error] {
	if err := c.call(ctx, "Output", func() error { return nil }); err != nil {
		return func(yield func(backend.Line, error) bool) { yield(backend.Line{}, err) }
	}
	return c.host.Output(ctx, req)
}

func (c *connection) List(ctx context.Context, owner string) (workers []backend.Worker, err error) {
	err = c.call(ctx, "List", func() (err error) {
		workers, err = c.host.List(ctx, owner)
		time.Sleep(200 * time.Millisecond) // so that a listing is out of date when it arrives
		return err
	})
	return workers, err
}

func (c *connection) Destroy(ctx context.Context, name string) error {
	return c.call(ctx, "Destroy", func() error { return c.host.Destroy(ctx, name) })
}
