package replay

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	// warmUp is how long the manager runs before the first job.
	warmUp = time.Hour
	// macOSGuests is how many macOS VMs one host may run.
	macOSGuests = 2
)

// host stands in for the manager's loop: it joins the pools to admission and to the clock.
type host struct {
	clock
	recording      *recording
	pools          []*pool
	byProfile      map[string][]*pool
	budget, limits profile.Quantities
	needsSync      bool // a claim or a policy has changed since the last Sync
	pendingJobs    int  // jobs that have yet to start or go away
}

func newHost(pools []pitcrew.Pool, budget profile.Quantities, recorded *recording) *host {
	h := &host{recording: recorded, budget: budget, byProfile: map[string][]*pool{}, pendingJobs: len(recorded.jobs)}
	h.now = recorded.jobs[0].arrived.add(-warmUp).time()
	for _, want := range pools {
		p := newPool(h, want)
		h.pools = append(h.pools, p)
		h.byProfile[p.Spec.Name] = append(h.byProfile[p.Spec.Name], p)
		if p.recorded.macOS {
			h.limits = profile.Quantities{profile.MacOSVMs: macOSGuests}
		}
	}
	return h
}

// run plays the period, and goes on until every job has started or been given up.
func (h *host) run(ctx context.Context) error {
	member, err := admission.InMemory().Join(ctx, admission.JoinRequest{Owner: "replay"})
	if err != nil {
		return fmt.Errorf("join admission: %w", err)
	}
	defer member.Close()

	h.scheduleArrivals(h.recording.jobs)
	for !h.finished() {
		h.step()
		for h.needsSync {
			if err := h.admit(ctx, member); err != nil {
				return fmt.Errorf("replay admission: %w", err)
			}
			h.step()
		}
		if !h.tick() {
			break
		}
	}
	return nil
}

// finished reports whether the period is over, and every job has started or timed out.
func (h *host) finished() bool {
	if h.now.Before(h.recording.until) {
		return false
	}
	last := h.recording.jobs[len(h.recording.jobs)-1]
	return h.pendingJobs <= 0 || !h.now.Before(last.arrived.add(queueTimeout).time())
}

// scheduleArrivals queues each job at its time. Only the next one is on the clock, which keeps the heap small.
func (h *host) scheduleArrivals(jobs []*job) {
	if len(jobs) == 0 {
		return
	}
	h.at(jobs[0].queued(), func() {
		if p, _ := h.route(jobs[0]); p != nil {
			p.set.queue(jobs[0])
		} else {
			h.pendingJobs--
		}
		h.scheduleArrivals(jobs[1:])
	})
}

// route returns the pool of a job's profile and scope, or else the profile's first, or else nil.
func (h *host) route(j *job) (_ *pool, exact bool) {
	pools := h.byProfile[j.profile]
	if len(pools) == 0 {
		return nil, false
	}
	i := slices.IndexFunc(pools, func(p *pool) bool { return strings.EqualFold(p.scope, j.scope) })
	return pools[max(0, i)], i >= 0
}

// step plans for every pool that has changed.
func (h *host) step() {
	for _, p := range h.pools {
		for p.dirty {
			p.step()
		}
	}
}

func (h *host) admit(ctx context.Context, member admission.Member) error {
	state := admission.State{Budget: h.budget, Limits: h.limits, Pools: make([]admission.Pool, len(h.pools))}
	policies := make([]admission.Policy, len(h.pools))
	for i, p := range h.pools {
		state.Pools[i] = p.claim
		policies[i] = p.policy
	}
	var costs map[string]profile.Quantities
	state.Policies, costs = plan.Merge(policies)
	decision, err := member.Sync(ctx, state)
	if err != nil {
		return err
	}
	h.needsSync = false
	for i, p := range h.pools {
		g := decision.Grants[i]
		// A grant that gives nothing and withholds nothing leaves the last plan as it is.
		refused := p.awaitingGrant && g.Withheld.Reason != ""
		if refused || plan.NeedsReplan(g, p.grant) {
			p.Grant(g, costs[p.Spec.Name])
			p.dirty = true
		}
		p.grant = g
		p.awaitingGrant = false
		if g.Start > 0 {
			h.needsSync = true
		}
	}
	return nil
}
