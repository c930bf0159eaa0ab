package admission

import "math"

// advertise works out how many jobs each pool may be assigned: those that it
// has workers for, and those that it could be granted now. So a full host
// leaves jobs to another with the same labels.
func (h *host) advertise() {
	weights := 0
	for _, c := range h.claimants {
		if c.contends() {
			weights += c.Weight
		}
	}
	for _, c := range h.claimants {
		room := h.room(c)
		contending := 0
		for _, d := range c.pools {
			contending += min(1, d.staying)
		}
		getsInLine := room == 0 && c.working+c.spare < c.Max && h.belowItsShare(c, weights)
		for _, d := range c.pools {
			more := room + c.spare - d.spare()
			// A pool with less than its part of Max gets in line with the profile's others.
			belowItsPart := c.working >= c.Max && (d.staying+1)*contending <= c.Max
			if more == 0 && (getsInLine || belowItsPart) {
				more = 1
			}
			d.grant.Advertise = max(1, min(d.staying+more, max(c.Max, d.staying)))
		}
	}
}

func (c *claimant) contends() bool { return c.working > 0 || c.blocked }

func (d *demand) spare() (n int) {
	for _, s := range d.spares {
		n += s.n
	}
	return n
}

// room is how many more jobs of a claimant would be granted, or have room made for them.
func (h *host) room(c *claimant) int {
	room := float64(c.Max - c.working - c.spare)
	for i, cost := range c.cost {
		if cost > 0 {
			// Its own spare workers are counted one for one, not by their cost.
			room = min(room, math.Floor(h.availableSoon(c, i, h.yieldable[i]-c.yieldable[i], 0)/cost))
		}
	}
	return max(0, int(room))
}

// belowItsShare reports whether a claimant holds less than its reservation or its
// fair share, among contenders of that total weight.
func (h *host) belowItsShare(c *claimant, weights int) bool {
	if !c.contends() {
		weights += c.Weight
	}
	dominant := 0.0
	for i, total := range h.total {
		if c.cost[i] > 0 && c.held[i]+c.cost[i] > total {
			return false
		}
		if total > 0 {
			dominant = max(dominant, c.held[i]/total)
		}
	}
	staying := 0
	for _, d := range c.pools {
		staying += d.staying
	}
	return staying < c.Reserved || dominant < float64(c.Weight)/float64(weights)
}
