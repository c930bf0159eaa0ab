package replay

import (
	"math/rand/v2"
	"reflect"
	"strconv"
	"time"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/profile"
)

// pool is a plan.Pool with a modelled world around it.
type pool struct {
	plan.Pool
	host    *host
	profile profile.Profile
	backend backend.Backend // only its type is looked at
	scope   string
	class   *class
	set     scaleSet
	random  *rand.Rand

	claim  admission.Pool
	policy admission.Policy
	grant  admission.Grant
	trial  bool
	asking bool // the next grant answers a change of claim or policy
	dirty  bool
	alarm  time.Time // the earliest step that is on the clock

	machines map[*plan.Worker]*machine
	made     int
	idle     time.Duration // of the workers that are idle no longer
	guessed  map[Step]bool
}

func newPool(h *host, want pitcrew.Pool) *pool {
	p := &pool{
		host: h, profile: want.Profile, backend: want.Backend, scope: want.Scope.URL(), dirty: true,
		random: rand.New(rand.NewPCG(1, 1)), machines: map[*plan.Worker]*machine{}, guessed: map[Step]bool{},
	}
	p.Respec(want.Profile.Spec().WithDefaults())
	p.Key, p.Capacity, p.Listed = p.Spec.Name+" "+p.scope, want.Profile.Capacity(h.now), true
	p.class, p.set = h.past.class(p.Spec.Name), scaleSet{pool: p}
	return p
}

// step carries out the pool's plan until nothing more is due.
func (p *pool) step() {
	now := p.host.now
	p.dirty = false
	if until := p.Capacity.Until; !until.IsZero() && !now.Before(until) {
		p.Capacity = p.profile.Capacity(now)
	}
	p.wakeAt(p.Settle(now, p.name, p.perform))
	p.wakeAt(p.Capacity.Until)
	p.Changes() // nobody observes them

	claim, trial := p.Claim(now)
	claim.Profile, claim.Scope = p.Spec.Name, p.scope
	if policy := p.Policy(); !reflect.DeepEqual(claim, p.claim) || !reflect.DeepEqual(policy, p.policy) || trial != p.trial {
		p.claim, p.policy, p.trial, p.asking, p.host.stale = claim, policy, trial, true, true
	}

	if !p.WantsSession(now) {
		p.set.advertise(0) // its session is closed
		return
	}
	if !p.Demand.Known {
		p.set.tell()
	}
	p.set.advertise(p.Advertised(p.grant.Advertise, now))
}

func (p *pool) name() string {
	p.made++
	return strconv.Itoa(p.made)
}

// wakeAt has the pool stepped at a time, unless that is zero or an earlier step will ask again.
func (p *pool) wakeAt(t time.Time) {
	if now := p.host.now; t.After(now) && (!p.alarm.After(now) || t.Before(p.alarm)) {
		p.alarm = t
		p.host.at(t, func() { p.dirty = p.dirty || p.alarm.Equal(t) })
	}
}

// after gives the pool a fact once some time has passed.
func (p *pool) after(d time.Duration, fact func()) {
	p.host.after(d, func() {
		fact()
		p.dirty = true
	})
}
