package admission

import (
	"cmp"
	"slices"

	"github.com/pitcrew/pitcrew/profile"
)

// scratch is the memory that one plan leaves to the next. Nothing in a Decision points into it.
type scratch struct {
	dimensions
	claimants     []*claimant
	byProfile     map[string]*claimant
	claimantBlock []claimant
	demandBlock   []demand
	line          []int
}

func (s *scratch) reset(budget profile.Quantities, members []*entry) {
	var policies, pools int
	for _, m := range members {
		policies += len(m.Policies)
		pools += len(m.Pools)
	}
	s.dimensions.reset(budget)
	s.claimants = s.claimants[:0]
	// The blocks are pointed into, so they must not grow during a plan.
	s.claimantBlock = slices.Grow(s.claimantBlock[:0], policies+pools)
	s.demandBlock = slices.Grow(s.demandBlock[:0], pools)
	if s.byProfile == nil {
		s.byProfile = map[string]*claimant{}
	}
}

// host is the working of one plan.
type host struct {
	*scratch
	clock uint64 // counts grants

	total, held amounts
	// staying is held by workers that are not leaving, before this plan's starts.
	staying amounts
	// unheld is what no lease holds, less what firm reservations are waiting for.
	unheld amounts
	// free is what anyone may take. A waiting job sets its cost aside by
	// subtracting it, so that free is negative while that much is owed.
	free amounts
	// freeing is what leaving workers will add to free, and yieldable what spare ones could.
	freeing, yieldable amounts
	// protected is what the reservations that are firm, in use or wanted come
	// to, with the leases of absent owners.
	protected amounts
	// committed adds up all reservations and the leases of absent owners, and firmReserved the firm reservations.
	committed, firmReserved amounts

	withSpares []*claimant // those with spare workers, in the order in which they give way
	head       *claimant   // the first whose job waits for room
}

// newHost adds up the members' states. It returns each member's pools, in order.
func newHost(budget profile.Quantities, members []*entry, clock uint64, s *scratch) (*host, [][]demand) {
	s.reset(budget, members)
	h := &host{scratch: s, clock: clock}
	h.total, h.unheld, h.free = h.of(budget), h.of(budget), h.of(budget)
	h.held, h.staying, h.freeing, h.yieldable = h.zero(), h.zero(), h.zero(), h.zero()
	h.protected, h.committed, h.firmReserved = h.zero(), h.zero(), h.zero()

	pools := make([][]demand, len(members))
	for i, m := range members {
		pools[i] = h.addMember(m)
	}
	for _, c := range h.claimants {
		h.account(c)
	}
	slices.SortFunc(h.withSpares, func(a, b *claimant) int { return precedence(b, a) })
	return h, pools
}

// addMember makes a member's claimants. Of an absent member only the leases count.
func (h *host) addMember(m *entry) []demand {
	clear(h.byProfile)
	if m.presence != gone {
		for _, policy := range m.Policies {
			h.addClaimant(m, policy)
		}
	}

	first := len(h.demandBlock)
	h.demandBlock = h.demandBlock[:first+len(m.Pools)]
	pools := h.demandBlock[first:]
	for i, pool := range m.Pools {
		c := h.byProfile[pool.Profile]
		if c == nil {
			c = h.addClaimant(m, Policy{Profile: pool.Profile})
		}
		d := &pools[i]
		*d = demand{of: c, turn: m.Turns[i]}
		c.pools = append(c.pools, d)
		c.turn = max(c.turn, d.turn)
		if !c.absent {
			d.jobs = pool.Jobs
			d.warm = pool.Warm
			d.asked = pool.Jobs + pool.Warm
		}
		for _, leases := range pool.Leases {
			h.addLeases(d, leases)
		}
	}
	return pools
}

func (h *host) addClaimant(m *entry, policy Policy) *claimant {
	policy.Reserved = min(policy.Reserved, policy.Max)
	policy.Weight = cmp.Or(policy.Weight, 1)
	order := len(h.claimants)
	h.claimantBlock = h.claimantBlock[:order+1]
	c := &h.claimantBlock[order]
	*c = claimant{
		Policy: policy, owner: m.Owner, absent: m.presence != present, order: order, pools: c.pools[:0], cost: h.of(policy.Cost),
		reserve: h.zero(), held: h.zero(), claimed: h.zero(), headroom: h.zero(), returning: h.zero(), protected: h.zero(),
		yieldable: h.zero(), sheltered: h.zero(),
	}
	c.turn = m.past.ofProfile[policy.Profile]
	h.claimants = append(h.claimants, c)
	h.byProfile[policy.Profile] = c
	return c
}

func (h *host) addLeases(d *demand, l Leases) {
	c := d.of
	cost := h.of(l.Cost)
	switch {
	case c.absent:
		l = Leases{Working: l.Working + l.Spare + l.Leaving}
	case d.jobs > 0:
		// The pool's own jobs have first call on them.
		l.Working += l.Spare
		l.Spare = 0
	}
	c.held.add(cost, l.Working+l.Spare+l.Leaving)
	c.returning.add(cost, l.Leaving)
	c.sheltered.add(cost, l.Spare)
	c.working += l.Working
	c.spare += l.Spare
	c.leaving += l.Leaving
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
		c.protected[i] = min(c.reserve[i], c.held[i]+c.cost[i]*float64(jobs))
		var firm float64
		if c.firm() {
			firm = c.reserve[i]
			c.protected[i] = c.reserve[i]
		}
		if c.absent {
			c.protected[i] = max(c.protected[i], c.held[i])
		}
		// Only what it holds beyond a firm reservation can pass to others.
		staying := c.held[i] - c.returning[i]
		freeing := min(c.returning[i], max(0, c.held[i]-firm))
		c.yieldable[i] = min(c.sheltered[i], max(0, staying-firm))
		c.headroom[i] = max(0, firm-c.held[i])
		c.returning[i] -= freeing
		c.sheltered[i] -= c.yieldable[i]

		h.held[i] += c.held[i]
		h.staying[i] += staying
		h.unheld[i] -= c.held[i]
		h.free[i] -= c.held[i] + c.headroom[i]
		h.freeing[i] += freeing
		h.yieldable[i] += c.yieldable[i]
		h.protected[i] += c.protected[i]
		h.committed[i] += max(c.reserve[i], c.protected[i])
		h.firmReserved[i] += firm
	}
	h.updateShare(c)
	if c.spare > 0 {
		h.withSpares = append(h.withSpares, c)
	}
}

// updateShare works out a claimant's weighted dominant share.
func (h *host) updateShare(c *claimant) {
	dominant := 0.0
	for i, total := range h.total {
		if total > 0 {
			dominant = max(dominant, c.claimed[i]/total)
		}
	}
	c.share = dominant / float64(c.Weight)
}
