package admission

import "slices"

// addYieldable adds to sum, some times over, what a claimant's spare workers could free for other profiles.
func (c *claimant) addYieldable(sum amounts, times int) {
	left := c.yielding()
	for _, d := range c.pools {
		for _, s := range d.spares {
			n := min(s.n, left)
			sum.add(s.cost, n*times)
			left -= n
		}
	}
}

// retire makes the first of a claimant's spare workers give way, and reports whether it had one.
func (h *host) retire(c *claimant) bool {
	for _, d := range c.pools {
		i := slices.IndexFunc(d.spares, func(s spares) bool { return s.n > 0 })
		if i < 0 {
			continue
		}
		freed := c.returning
		if c.yielding() > 0 {
			freed = h.soon
			h.yieldable.add(d.spares[i].cost, -1)
		}
		freed.add(d.spares[i].cost, 1)
		d.spares[i].n--
		d.staying--
		d.grant.Retire++
		c.spare, c.leaving = c.spare-1, c.leaving+1
		return true
	}
	return false
}

// yieldUntil retires spare workers until no quantity is short, or none is left that would help.
func (h *host) yieldUntil(short func(i int) bool) {
	theirs := h.zero()
	for _, victim := range h.victims {
		for victim.yielding() > 0 {
			clear(theirs)
			victim.addYieldable(theirs, 1)
			lacking, helps := false, false
			for i := range theirs {
				lacking, helps = lacking || short(i), helps || short(i) && theirs[i] > 0
			}
			if !lacking {
				return
			}
			if !helps || !h.retire(victim) {
				break
			}
		}
	}
}

// shed retires the spare workers that a smaller Max, a smaller budget or a new
// firm reservation has left no room for.
func (h *host) shed() {
	for _, c := range h.victims {
		for c.working+c.spare > c.Max && h.retire(c) {
			continue
		}
	}
	h.yieldUntil(func(i int) bool { return h.free[i]+h.soon[i] < 0 })
}

// makeRoom reports whether a claimant's next job will fit once leaving workers
// have left. Spare workers are retired only if that makes it so.
func (h *host) makeRoom(c *claimant) bool {
	coming := func(i int) float64 { return h.available(c, i) + h.soon[i] + c.returning[i] }
	short := func(i int) bool { return c.cost[i] > 0 && c.cost[i] > coming(i) }

	// Those in its own firm reservation give way to its jobs at another scope.
	sheltered := float64(c.spare - c.yielding())
	lacking := false
	for i, cost := range c.cost {
		if short(i) && cost > coming(i)+h.yieldable[i]+sheltered*cost {
			return false
		}
		lacking = lacking || short(i)
	}
	if c.working+c.spare >= c.Max || lacking && sheltered > 0 {
		h.retire(c)
	}
	if lacking {
		h.yieldUntil(short)
	}
	return true
}
