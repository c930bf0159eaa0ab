package admission

// usage accounts for the budget, as the member of an owner sees it.
func (h *host) usage(owner string) []Usage {
	usage := make([]Usage, len(h.names))
	for i, name := range h.names {
		var firm, borrowable float64
		held := h.held[i]
		holders := []Holder{}
		for _, c := range h.claimants {
			if unused := max(0, c.reserve[i]-c.held[i]); c.firm() {
				firm += unused
			} else {
				borrowable += unused
			}
			if c.held[i] == 0 {
				continue
			}
			holder := Holder{Profile: c.Profile, Amount: h.plain(i, c.held[i]), Absent: c.absent}
			if c.owner != owner {
				holder.Owner = c.owner
			}
			holders = append(holders, holder)
		}
		shared := max(0, h.total[i]-held-firm)
		free := max(0, min(shared, h.free[i]))
		usage[i] = Usage{
			Quantity: name, Holders: holders,
			Total: h.plain(i, h.total[i]), Held: h.plain(i, held), Lent: h.plain(i, min(held, max(0, borrowable-shared))),
			Reserved: h.plain(i, firm), SetAside: h.plain(i, shared-free), Free: h.plain(i, free),
		}
	}
	return usage
}

// guarantee is what a claimant can count on, whatever the others do.
func (h *host) guarantee(c *claimant) Guarantee {
	var covered, overbooked, squeezed bool
	for i, cost := range c.cost {
		if cost > 0 {
			covered = true
			// Each process checks only its own reservations against the budget.
			overbooked = overbooked || h.committed[i] > h.total[i]
			squeezed = squeezed || cost > h.total[i]-h.committed[i]+c.reserve[i]
		}
	}
	switch {
	case !covered:
		return IsolationOnly
	case c.firm() && !overbooked:
		return StartAtOnce
	case c.Reserved > 0 && !overbooked:
		return NextFreed
	case squeezed:
		return SpareOnly
	}
	return FairShare
}
