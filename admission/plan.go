package admission

import "github.com/pitcrew/pitcrew/profile"

// plan decides for every member at once. The rules are in docs/explanation/admission.md.
func (h *host) plan() {
	h.retireExcess()
	hasJob := func(c *claimant) bool { return c.next(jobsOf) != nil }

	// Every job inside a reservation sets its cost aside, so that nothing more is lent.
	h.inTurn(func(c *claimant) bool { return c.working < c.Reserved && hasJob(c) },
		func(c *claimant) bool { return h.serveJob(c, true) })
	h.inTurn(func(c *claimant) bool { return !c.blocked && hasJob(c) },
		func(c *claimant) bool { return h.serveJob(c, false) })
	// Warm workers give way to jobs, so they take nothing from what is advertised.
	h.advertise()
	h.inTurn(func(c *claimant) bool { return c.next(warmOf) != nil }, h.serveWarm)
}

// serveJob sees to a claimant's next job, and reports whether to go on to the one after.
func (h *host) serveJob(c *claimant, reserved bool) bool {
	d := c.next(jobsOf)
	if c.slots() > 0 && c.withheld.Reason == "" && h.fits(c) {
		d.jobs--
		d.startedJobs++
		c.working++
		h.start(d)
		return true
	}
	// The profile's own leaving and spare workers can free a place within Max.
	if c.working >= c.Max {
		c.withhold(Withheld{Reason: AtMax})
		c.blocked = true
		return false
	}
	var needs profile.Quantities
	if c.withheld.Reason == "" {
		needs = h.needs(c)
	}
	if h.makeRoom(c) {
		c.withhold(Withheld{Reason: MakingRoom, Needs: needs})
		d.staying++
		h.setAside(d)
		return true
	}
	reason := h.whyBlocked(c, reserved)
	c.withhold(Withheld{Reason: reason, Needs: needs})
	if c.withheld.Reason == Queued {
		c.withheld.Behind = h.head.Profile
	}
	c.blocked = true
	if reason != TooLarge && reason != NoSpare {
		h.setAside(d)
		return reserved
	}
	return false
}

func (h *host) serveWarm(c *claimant) bool {
	switch {
	case c.withheld.Reason != "":
	case c.slots() <= 0:
		c.withhold(Withheld{Reason: AtMax})
	case !h.fits(c):
		c.withhold(Withheld{Reason: NoSpare, Needs: h.needs(c)})
	default:
		d := c.next(warmOf)
		d.warm--
		c.spare++
		h.start(d)
		return true
	}
	return false
}

// withhold keeps the first reason, which is the next worker's.
func (c *claimant) withhold(w Withheld) {
	if c.withheld.Reason == "" {
		c.withheld = w
	}
}

// available is how much of the ith quantity a claimant may take now.
func (h *host) available(c *claimant, i int) float64 {
	// Others may hold a firm reservation that is new, or that a smaller budget has squeezed.
	return min(h.unheld[i], max(0, h.free[i])+c.headroom[i])
}

func (h *host) fits(c *claimant) bool {
	for i, cost := range c.cost {
		if cost > 0 && cost > h.available(c, i) {
			return false
		}
	}
	return true
}

// needs is what a claimant's next worker lacks.
func (h *host) needs(c *claimant) profile.Quantities {
	var needs profile.Quantities
	for i, cost := range c.cost {
		if short := cost - max(0, h.available(c, i)); short > 0 {
			if needs == nil {
				needs = profile.Quantities{}
			}
			needs[h.names[i]] = h.plain(i, short)
		}
	}
	return needs
}

func (h *host) start(d *demand) {
	c := d.of
	for i, cost := range c.cost {
		own := min(cost, c.headroom[i])
		c.headroom[i] -= own
		h.free[i] -= cost - own
		h.unheld[i] -= cost
	}
	c.held.add(c.cost, 1)
	h.held.add(c.cost, 1)
	h.clock++
	c.turn = h.clock
	d.turn = h.clock
	d.staying++
	d.grant.Start++
	h.claim(c)
}

// setAside keeps a waiting job's cost from those behind it.
func (h *host) setAside(d *demand) {
	c := d.of
	for i, cost := range c.cost {
		own := min(cost, c.headroom[i])
		back := min(cost-own, c.returning[i])
		c.headroom[i] -= own
		c.returning[i] -= back
		h.unheld[i] -= own
		h.free[i] -= cost - own - back
	}
	d.jobs--
	c.working++
	if h.head == nil {
		h.head = c
	}
	h.claim(c)
}

func (h *host) claim(c *claimant) {
	c.claimed.add(c.cost, 1)
	h.updateShare(c)
}

// whyBlocked says why a job has no room coming. For TooLarge and NoSpare it
// sets nothing aside: it would block the host, and might never fit.
func (h *host) whyBlocked(c *claimant, reserved bool) Reason {
	var spareOnly, over, taken bool
	for i, cost := range c.cost {
		firmReserved := h.firmReserved[i]
		if c.firm() {
			firmReserved -= c.reserve[i]
		}
		switch {
		case cost == 0:
			continue
		case cost > h.total[i] || (!reserved && cost > h.total[i]-firmReserved):
			return TooLarge
		}
		spareOnly = spareOnly || cost > h.total[i]-h.protected[i]+c.protected[i]
		over = over || h.held[i] > h.total[i]
		taken = taken || cost > h.unheld[i]
	}
	switch {
	case spareOnly && !reserved:
		return NoSpare
	case over:
		return OverBudget
	case h.head != nil && h.head != c:
		return Queued
	case !taken:
		return Reserved
	}
	return NextInLine
}
