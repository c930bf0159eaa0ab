package main

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/pitcrew/pitcrew/admission"
)

// onBattery is the reason that status gives for the jobs that wait at a shut gate.
const onBattery admission.Reason = "on_battery"

// A gate is an admitter that starts no worker while it is shut, and otherwise
// leaves every decision to another. Workers that exist run on, and may take a job.
type gate struct {
	inner admission.Admitter
	state atomic.Pointer[gateState]
}

type gateState struct {
	shut     bool
	replaced chan struct{} // closed when another state takes over
}

// newGate returns an open gate.
func newGate(inner admission.Admitter) *gate {
	g := &gate{inner: inner}
	g.state.Store(&gateState{replaced: make(chan struct{})})
	return g
}

func (g *gate) setShut(shut bool) {
	close(g.state.Swap(&gateState{shut: shut, replaced: make(chan struct{})}).replaced)
}

func (g *gate) Join(ctx context.Context, req admission.JoinRequest) (admission.Member, error) {
	inner, err := g.inner.Join(ctx, req)
	if err != nil {
		return nil, err
	}
	life, leave := context.WithCancel(context.WithoutCancel(ctx))
	m := &member{inner: inner, gate: g, changed: make(chan struct{}, 1), leave: leave}
	go m.watch(life, g.state.Load())
	return m, nil
}

type member struct {
	inner   admission.Member
	gate    *gate
	changed chan struct{}
	leave   context.CancelFunc
}

// watch passes on both kinds of change, as a manager does not poll.
func (m *member) watch(ctx context.Context, state *gateState) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.inner.Changed():
		case <-state.replaced:
			state = m.gate.state.Load()
		}
		select {
		case m.changed <- struct{}{}:
		default: // one is waiting already
		}
	}
}

func (m *member) Sync(ctx context.Context, s admission.State) (admission.Decision, error) {
	if !m.gate.state.Load().shut {
		return m.inner.Sync(ctx, s)
	}
	// Hide the demand, not the grants: a start that is granted is charged, and
	// may make other workers give way.
	quiet := s
	quiet.Pools = slices.Clone(s.Pools)
	for i := range quiet.Pools {
		quiet.Pools[i].Jobs = 0
		quiet.Pools[i].Warm = 0
	}
	decision, err := m.inner.Sync(ctx, quiet)
	if err != nil {
		return decision, err
	}
	for i, pool := range s.Pools {
		// Ask GitHub for no more than the workers can take, so that other hosts get the rest.
		workers := 0
		for _, leases := range pool.Leases {
			workers += leases.Working + leases.Spare
		}
		decision.Grants[i].Advertise = max(workers, 1) // 0 would strand jobs
		if pool.Jobs+pool.Warm > 0 {
			decision.Grants[i].Withheld = admission.Withheld{Reason: onBattery}
		}
	}
	return decision, nil
}

func (m *member) Changed() <-chan struct{} { return m.changed }

func (m *member) Close() error {
	m.leave()
	return m.inner.Close()
}
