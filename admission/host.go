package admission

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pitcrew/pitcrew/profile"
)

// host is the working of one plan.
type host struct {
	dimensions
	claimants []*claimant
	clock     uint64 // counts grants

	total, held amounts
	// unheld is what no lease holds, less what firm reservations are waiting for.
	unheld amounts
	// free is what anyone may take. A waiting job sets its cost aside by
	// subtracting it, so that free is negative while that much is owed.
	free amounts
	// soon is what leaving workers will add to free, and yieldable what spare ones could.
	soon, yieldable amounts
	// protected is what the reservations that are firm, in use or wanted come
	// to, with the leases of absent owners.
	protected amounts
	// reserved and firmly add up all reservations, and the firm ones.
	reserved, firmly amounts

	victims []*claimant // those with spare workers, in the order in which they give way
	head    *claimant   // the first whose job waits for room
}

// newHost adds up the members' states. It returns each member's pools, in order.
func newHost(budget profile.Quantities, members []*entry, clock uint64) (*host, [][]demand) {
	h := &host{dimensions: dimensions{names: slices.Sorted(maps.Keys(budget))}, clock: clock}
	h.total, h.unheld, h.free = h.of(budget), h.of(budget), h.of(budget)
	h.held, h.soon, h.yieldable, h.protected, h.reserved, h.firmly = h.zero(), h.zero(), h.zero(), h.zero(), h.zero(), h.zero()

	pools := make([][]demand, len(members))
	for i, m := range members {
		pools[i] = h.enter(m)
	}
	for _, c := range h.claimants {
		h.account(c)
	}
	slices.SortFunc(h.victims, func(a, b *claimant) int { return precedence(b, a) })
	return h, pools
}

// enter makes a member's claimants. Of an absent member only the leases count.
func (h *host) enter(m *entry) []demand {
	byProfile := make(map[string]*claimant, len(m.Policies))
	block := make([]claimant, 0, len(m.Policies))
	add := func(policy Policy) *claimant {
		policy.Reserved, policy.Weight = min(policy.Reserved, policy.Max), cmp.Or(policy.Weight, 1)
		block = append(block, claimant{
			Policy: policy, owner: m.Owner, absent: m.presence != present, order: len(h.claimants), cost: h.of(policy.Cost),
			reserve: h.zero(), held: h.zero(), claimed: h.zero(), headroom: h.zero(), returning: h.zero(), protected: h.zero(),
		})
		c := &block[len(block)-1]
		h.claimants, byProfile[policy.Profile] = append(h.claimants, c), c
		return c
	}
	if m.presence != gone {
		for _, policy := range m.Policies {
			add(policy)
		}
	}

	pools := make([]demand, len(m.Pools))
	for i, pool := range m.Pools {
		c := byProfile[pool.Profile]
		if c == nil {
			c = add(Policy{Profile: pool.Profile})
		}
		d := &pools[i]
		d.of, d.turn = c, m.Turns[i]
		c.pools, c.turn = append(c.pools, d), max(c.turn, d.turn)
		if !c.absent {
			d.jobs, d.warm, d.asked = pool.Jobs, pool.Warm, pool.Jobs+pool.Warm
		}
		for _, leases := range pool.Leases {
			h.hold(d, leases)
		}
	}
	return pools
}

func (h *host) hold(d *demand, l Leases) {
	c, cost := d.of, h.of(l.Cost)
	switch {
	case c.absent:
		l = Leases{Working: l.Working + l.Spare + l.Leaving}
	case d.jobs > 0:
		// The pool's own jobs have first call on them.
		l.Working, l.Spare = l.Working+l.Spare, 0
	}
	c.held.add(cost, l.Working+l.Spare+l.Leaving)
	c.returning.add(cost, l.Leaving)
	c.working, c.spare, c.leaving = c.working+l.Working, c.spare+l.Spare, c.leaving+l.Leaving
	d.staying += l.Working + l.Spare
	if l.Spare > 0 {
		d.spares = append(d.spares, spares{cost, l.Spare})
	}
}

// account adds a claimant's leases and reservation to the host's sums.
func (h *host) account(c *claimant) {
	c.reserve.add(c.cost, c.Reserved)
	copy(c.claimed, c.held)
	jobs := 0
	for _, d := range c.pools {
		jobs += d.jobs
	}
	for i := range h.names {
		shared := c.returning[i]
		c.protected[i] = min(c.reserve[i], c.held[i]+c.cost[i]*float64(jobs))
		if c.firm() {
			shared = min(shared, max(0, c.held[i]-c.reserve[i]))
			c.headroom[i], c.protected[i] = max(0, c.reserve[i]-c.held[i]), c.reserve[i]
			h.firmly[i] += c.reserve[i]
		}
		if c.absent {
			c.protected[i] = max(c.protected[i], c.held[i])
		}
		c.returning[i] -= shared
		h.soon[i] += shared
		h.unheld[i] -= c.held[i]
		h.free[i] -= c.held[i] + c.headroom[i]
	}
	h.held.add(c.held, 1)
	h.protected.add(c.protected, 1)
	h.reserved.add(c.reserve, 1)
	h.weigh(c)
	if c.spare > 0 {
		h.victims = append(h.victims, c)
		c.addYieldable(h.yieldable, 1)
	}
}

// weigh works out a claimant's weighted dominant share.
func (h *host) weigh(c *claimant) {
	dominant := 0.0
	for i, total := range h.total {
		if total > 0 {
			dominant = max(dominant, c.claimed[i]/total)
		}
	}
	c.share = dominant / float64(c.Weight)
}
