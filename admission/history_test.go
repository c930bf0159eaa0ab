package admission_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/profile"
)

var seeds = flag.Int("seeds", 150, "how many random histories each property test plays")

// longestJob is in ticks. A retired worker takes one to leave.
const longestJob = 5

// world plays a random history on one host, and has the oracle judge every decision.
type world struct {
	*rand.Rand
	t         *testing.T
	admitters []admission.Admitter
	managers  []*manager
	now       int
	// restless worlds change their settings, and their managers come and go.
	restless bool
	// In a frozen world no job arrives or ends.
	frozen bool
	moves  int // counts starts and retirements
}

type manager struct {
	owner    string
	members  []admission.Member // one for each admitter, and none while it is away
	budget   profile.Quantities
	policies []admission.Policy
	pools    []*pool
	told     admission.State
	decision admission.Decision
	granted  map[string]int // when each profile last started a worker
}

type pool struct {
	policy      int
	scope       string
	flooded     bool
	queued, hot int
	workers     []*worker
}

type worker struct {
	cost          profile.Quantities
	busy, leaving bool
	// A phantom's job does not exist. When its time is up it turns to warmth.
	phantom bool
	until   int
}

func eachSeed(t *testing.T, n int, test func(t *testing.T, w *world)) {
	t.Helper()
	for seed := range n {
		if !t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			test(t, &world{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), t: t, admitters: []admission.Admitter{admission.InMemory()}})
		}) {
			return
		}
	}
}

func (w *world) oneIn(n int) bool { return w.IntN(n) == 0 }

// amounts returns from least to most halves of each quantity.
func (w *world) amounts(names []string, least, most int) profile.Quantities {
	q := profile.Quantities{}
	for _, name := range names {
		if q[name] = float64(least+w.IntN(most-least+1)) / 2; name == profile.Memory {
			q[name] *= gib
		}
	}
	return q
}

func (w *world) policy(name string, quantities []string) admission.Policy {
	p := admission.Policy{Profile: name, Cost: w.amounts(quantities, 0, 8), Max: 1 + w.IntN(8), Weight: w.IntN(4)}
	if w.oneIn(3) {
		p.Reserved, p.Borrowable = min(p.Max, 1+w.IntN(2)), w.oneIn(2)
	}
	return p
}

// populate makes managers whose policies, taken together, pass Check.
func (w *world) populate() {
	quantities := []string{profile.CPUs, profile.Memory, "licences"}[:1+w.IntN(3)]
	budget := w.amounts(quantities, 8, 32)
	var all []admission.Policy
	for i := range 1 + w.IntN(3) {
		m := &manager{owner: fmt.Sprint("owner-", i), budget: budget, granted: map[string]int{}}
		for range 1 + w.IntN(3) {
			p := w.policy(fmt.Sprint("p", len(all)), quantities)
			if admission.Check(budget, append(all, p)) != nil {
				continue
			}
			for scope := range 1 + w.IntN(2) {
				m.pools = append(m.pools, &pool{policy: len(m.policies), scope: fmt.Sprint(scope), flooded: w.oneIn(5), hot: max(0, w.IntN(5)-2)})
			}
			all, m.policies = append(all, p), append(m.policies, p)
		}
		w.managers = append(w.managers, m)
	}
	// Reservations are known before anything starts.
	for _, m := range w.managers {
		w.join(m)
		m.told = admission.State{Budget: m.budget, Policies: m.policies}
		for _, member := range m.members {
			decide(w.t, member, m.told)
		}
	}
}

func (w *world) join(m *manager) {
	for _, admitter := range w.admitters {
		m.members = append(m.members, join(w.t, admitter, m.owner))
	}
}

// upset changes a setting, unchecked, or has the manager come or go.
func (w *world) upset(m *manager) {
	quantities := slices.Sorted(maps.Keys(m.budget))
	switch {
	case m.members == nil:
		w.join(m)
		w.sync(m)
	case w.oneIn(6):
		for _, member := range m.members {
			require.NoError(w.t, member.Close())
		}
		m.members = nil
	case w.oneIn(3) || len(m.policies) == 0:
		m.budget = w.amounts(quantities, 4, 32)
	default:
		m.policies = slices.Clone(m.policies)
		p := &m.policies[w.IntN(len(m.policies))]
		if w.oneIn(2) {
			p.Cost = w.amounts(quantities, 0, 8)
		} else {
			*p = w.policy(p.Profile, quantities)
		}
	}
}

func (w *world) employ(k *worker) {
	k.busy, k.phantom, k.until = true, w.oneIn(12), w.now+1+w.IntN(longestJob)
}

// advance ends and brings a pool's jobs, and reports whether an idle worker has taken one.
func (w *world) advance(p *pool) (taken bool) {
	p.workers = slices.DeleteFunc(p.workers, func(k *worker) bool {
		ended := k.busy && k.until <= w.now && !w.frozen
		if ended && k.phantom {
			k.busy, p.hot = false, min(3, p.hot+1)
			return false
		}
		return ended || k.leaving
	})
	switch {
	case w.frozen:
	case p.flooded:
		p.queued = 10
	case w.oneIn(5):
		p.queued += 1 + w.IntN(3)
	}
	for _, k := range p.workers {
		if !k.busy && p.queued > 0 {
			w.employ(k)
			p.queued, taken = p.queued-1, true
		}
	}
	return taken
}

// tick moves time on, and syncs until nobody acts. It reports whether a job took an idle worker.
func (w *world) tick() (taken bool) {
	w.now++
	for _, m := range w.managers {
		if w.restless && !w.frozen && w.oneIn(6) {
			w.upset(m)
		}
		for _, p := range m.pools {
			taken = w.advance(p) || taken
		}
	}
	for round, calm := 0, 0; calm < 2; round++ {
		require.Less(w.t, round, 50, "the managers never stop acting")
		before := w.moves
		for _, i := range w.Perm(len(w.managers)) {
			if m := w.managers[i]; m.members != nil {
				taken = w.sync(m) || taken
			}
		}
		if calm++; w.moves > before {
			calm = 0
		}
	}
	w.require(w.books().judgeRest())
	return taken
}

func (m *manager) state() admission.State {
	s := admission.State{Budget: m.budget, Policies: m.policies}
	for _, p := range m.pools {
		claim := admission.Pool{Profile: m.policies[p.policy].Profile, Scope: p.scope, Jobs: p.queued, Warm: p.hot}
		for _, k := range p.workers {
			lease := admission.Leases{Cost: k.cost}
			switch {
			case k.busy:
				lease.Working = 1
			case k.leaving:
				lease.Leaving = 1
			default:
				lease.Spare, claim.Warm = 1, max(0, claim.Warm-1)
			}
			claim.Leases = append(claim.Leases, lease)
		}
		s.Pools = append(s.Pools, claim)
	}
	return s
}

// sync acts on decisions until one asks for nothing. It reports whether an eviction was refused.
func (w *world) sync(m *manager) (refused bool) {
	for moves := -1; moves != w.moves; {
		moves, m.told = w.moves, m.state()
		m.decision = decide(w.t, m.members[0], m.told)
		for _, twin := range m.members[1:] {
			require.Equal(w.t, m.decision, decide(w.t, twin, m.told), "the admitters disagree")
		}
		w.require(w.books().judgeDecision(m))
		for i, p := range m.pools {
			if m.decision.Grants[i].Start > 0 {
				m.granted[m.policies[p.policy].Profile] = w.now
			}
			refused = w.obey(p, m.decision.Grants[i], m.policies[p.policy].Cost) || refused
		}
	}
	return refused
}

func (w *world) obey(p *pool, g admission.Grant, cost profile.Quantities) (refused bool) {
	w.moves += g.Start + g.Retire
	for _, k := range p.workers {
		switch {
		case k.busy || k.leaving || g.Retire == 0:
			continue
		case !w.frozen && w.oneIn(5):
			w.employ(k)
			refused = true
		default:
			k.leaving = true
		}
		g.Retire--
	}
	for range g.Start {
		k := &worker{cost: cost}
		if p.workers = append(p.workers, k); p.queued > 0 {
			w.employ(k)
			p.queued--
		}
	}
	return refused
}

func (w *world) require(fault error) {
	if fault == nil {
		return
	}
	for _, m := range w.managers {
		w.t.Logf("%s, running: %t\n%+v\n%+v", m.owner, m.members != nil, m.told, m.decision.Grants)
	}
	w.t.Fatalf("tick %d: %v", w.now, fault)
}
