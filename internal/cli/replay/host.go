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
	// macOSGuests is how many of them a host runs.
	macOSGuests = 2
)

// host stands in for the manager's loop: it joins the pools to admission and to the clock.
type host struct {
	clock
	past           *past
	pools          []*pool
	byProfile      map[string][]*pool
	budget, limits profile.Quantities
	stale          bool // admission has news to hear
	unsettled      int  // jobs that have yet to start or go away
}

func newHost(pools []pitcrew.Pool, budget profile.Quantities, past *past) *host {
	h := &host{past: past, budget: budget, byProfile: map[string][]*pool{}, unsettled: len(past.jobs)}
	h.now = past.jobs[0].arrived.Add(-warmUp)
	for _, want := range pools {
		p := newPool(h, want)
		h.pools, h.byProfile[p.Spec.Name] = append(h.pools, p), append(h.byProfile[p.Spec.Name], p)
		if p.class.macOS {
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

	h.expect(h.past.jobs)
	giveUp := h.past.jobs[len(h.past.jobs)-1].arrived.Add(queueLife)
	for more := true; more && (h.now.Before(h.past.until) || h.unsettled > 0 && h.now.Before(giveUp)); more = h.tick() {
		for h.step(); h.stale; h.step() {
			if err := h.admit(ctx, member); err != nil {
				return fmt.Errorf("replay admission: %w", err)
			}
		}
	}
	return nil
}

// expect has the jobs arrive, with one of them on the clock at a time.
func (h *host) expect(jobs []*job) {
	if len(jobs) == 0 {
		return
	}
	h.at(jobs[0].arrived.Add(-jobs[0].lead), func() {
		if p, _ := h.route(jobs[0]); p != nil {
			p.set.queue(jobs[0])
		} else {
			h.unsettled--
		}
		h.expect(jobs[1:])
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

// step plans for every pool that has had news.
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
		state.Pools[i], policies[i] = p.claim, p.policy
	}
	var costs map[string]profile.Quantities
	state.Policies, costs = plan.Merge(policies)
	decision, err := member.Sync(ctx, state)
	if err != nil {
		return err
	}
	h.stale = false
	for i, p := range h.pools {
		g := decision.Grants[i]
		if p.asking || plan.Stirs(g, p.grant) {
			p.Grant(g, costs[p.Spec.Name])
			p.dirty = true
		}
		p.grant, p.asking, h.stale = g, false, h.stale || g.Start > 0
	}
	return nil
}
