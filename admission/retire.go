package admission

import "slices"

// retire makes a spare worker of a claimant give way, from a pool that has one
// whose cost includes a wanted quantity. It reports whether there was one.
func (h *host) retire(c *claimant, wanted func(i int) bool) bool {
	for _, d := range c.pools {
		for _, s := range d.spares {
			for i, cost := range s.cost {
				if cost > 0 && wanted(i) {
					h.retireFrom(d)
					return true
				}
			}
		}
	}
	return false
}

// retireForMax makes a spare worker give up its place within Max, and reports whether there was one.
func (h *host) retireForMax(c *claimant) bool {
	i := slices.IndexFunc(c.pools, func(d *demand) bool { return len(d.spares) > 0 })
	if i >= 0 {
		h.retireFrom(c.pools[i])
	}
	return i >= 0
}

// retireFrom retires a pool's first spare worker. If the pool picks one of
// another cost, the next plan makes up the difference.
func (h *host) retireFrom(d *demand) {
	c := d.of
	first := &d.spares[0]
	for i, cost := range first.cost {
		shared := min(cost, c.yieldable[i])
		c.yieldable[i] -= shared
		h.yieldable[i] -= shared
		h.freeing[i] += shared
		c.sheltered[i] -= cost - shared
		c.returning[i] += cost - shared
		h.staying[i] -= cost
	}
	first.n--
	if first.n == 0 {
		d.spares = d.spares[1:]
	}
	d.staying--
	d.grant.Retire++
	c.spare--
	c.leaving++
}

// retireUntil retires spare workers until no quantity is short, or none is left that would help.
func (h *host) retireUntil(short func(i int) bool) {
	for i := range h.names {
		for _, victim := range h.withSpares {
			if !short(i) {
				break
			}
			for victim.yieldable[i] > 0 && short(i) && h.retire(victim, func(j int) bool { return j == i }) {
				continue
			}
		}
	}
	for len(h.withSpares) > 0 && h.withSpares[0].spare == 0 {
		h.withSpares = h.withSpares[1:]
	}
}

// retireExcess retires the spare workers that a smaller Max, a smaller budget or a new
// firm reservation has left no room for.
func (h *host) retireExcess() {
	for _, c := range h.withSpares {
		for c.working+c.spare > c.Max && h.retireForMax(c) {
			continue
		}
	}
	h.retireUntil(func(i int) bool { return h.free[i]+h.freeing[i] < 0 })
	// A reservation shelters nothing above the budget itself.
	for _, c := range h.withSpares {
		for h.retire(c, func(i int) bool { return h.staying[i] > h.total[i] }) {
			continue
		}
	}
}

// availableSoon is how much of the ith quantity a claimant may take once leaving
// workers have left, if more were freed for anyone, and more for it alone.
func (h *host) availableSoon(c *claimant, i int, shared, own float64) float64 {
	shared += h.freeing[i]
	own += c.returning[i]
	return min(h.unheld[i]+shared, max(0, h.free[i]+shared)+c.headroom[i]) + own
}

// makeRoom reports whether a claimant's next job will fit once leaving workers
// have left. Spare workers are retired only if that makes it so.
func (h *host) makeRoom(c *claimant) bool {
	for i, cost := range c.cost {
		if cost > 0 && cost > h.availableSoon(c, i, h.yieldable[i], c.sheltered[i]) {
			return false
		}
	}
	if c.working+c.spare >= c.Max {
		h.retireForMax(c)
	}
	short := func(i int) bool { return c.cost[i] > 0 && c.cost[i] > h.availableSoon(c, i, 0, 0) }
	// Those in its own firm reservation give way to its jobs at another scope.
	for h.retire(c, func(i int) bool { return c.sheltered[i] > 0 && short(i) }) {
		continue
	}
	h.retireUntil(short)
	return true
}
