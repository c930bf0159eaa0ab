package admission

import (
	"cmp"
	"slices"
)

// claimant is one profile of one member, as a plan sees it.
type claimant struct {
	Policy
	owner  string
	absent bool
	pools  []*demand
	turn   uint64 // when it was last granted a worker
	order  int    // its index among the claimants, which settles the ties that are left

	cost    amounts
	reserve amounts
	held    amounts // its leases, with this plan's starts
	claimed amounts // held, with the workers that this plan makes room for
	// headroom is the unused part of its firm reservation, and returning the
	// part that its own leaving workers hold.
	headroom, returning amounts
	// Its spare workers hold yieldable, which others can have, and sheltered,
	// which lies inside its firm reservation.
	yieldable, sheltered amounts
	// protected is the part of its reservation that others cannot count on.
	protected amounts

	// These count workers, with this plan's. A job that room is being made for counts as working.
	working, spare, leaving int
	share                   float64
	// withheld is why its first job that cannot start waits.
	withheld Withheld
	blocked  bool // that job has no room coming
}

// demand is one pool of a claimant.
type demand struct {
	of   *claimant
	turn uint64
	// jobs and warm are what this plan has yet to see to.
	jobs, warm  int
	staying     int // its workers that are not leaving, with this plan's
	spares      []spares
	asked       int
	startedJobs int
	grant       Grant
}

// spares are workers of one cost that can give way.
type spares struct {
	cost amounts
	n    int
}

func (c *claimant) firm() bool { return c.Reserved > 0 && !c.Borrowable }

// slots is how many more workers Max allows now.
func (c *claimant) slots() int { return c.Max - c.working - c.spare - c.leaving }

// next returns the pool to serve among those that want something: the one with
// the fewest workers, and then the one that was served longest ago.
func (c *claimant) next(wants func(*demand) int) *demand {
	var best *demand
	for _, d := range c.pools {
		if wants(d) > 0 && (best == nil || d.goesBefore(best)) {
			best = d
		}
	}
	return best
}

func (d *demand) goesBefore(other *demand) bool {
	if d.staying != other.staying {
		return d.staying < other.staying
	}
	return d.turn < other.turn
}

func jobsOf(d *demand) int { return d.jobs }
func warmOf(d *demand) int { return d.warm }

// precedence puts the lowest weighted dominant share first, and then the profile that was granted longest ago.
func precedence(a, b *claimant) int {
	if a.share != b.share {
		return cmp.Compare(a.share, b.share)
	}
	return cmp.Or(cmp.Compare(a.turn, b.turn), cmp.Compare(a.order, b.order))
}

// inTurn serves claimants one worker at a time, by precedence, each until serve returns false.
func (h *host) inTurn(wants func(*claimant) bool, serve func(*claimant) bool) {
	line := h.line[:0]
	for i, c := range h.claimants {
		if wants(c) {
			line = append(line, i)
		}
	}
	h.line = line
	byPrecedence := func(a, b int) int { return precedence(h.claimants[a], h.claimants[b]) }
	slices.SortFunc(line, byPrecedence)
	for len(line) > 0 {
		head, rest := line[0], line[1:]
		if c := h.claimants[head]; !serve(c) || !wants(c) {
			line = rest
			continue
		}
		place, _ := slices.BinarySearchFunc(rest, head, byPrecedence)
		copy(line, rest[:place])
		line[place] = head
	}
}
