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

// pool is a plan.Pool with a model of its backend and of its scale set.
type pool struct {
	plan.Pool
	host     *host
	profile  profile.Profile
	backend  backend.Backend // only its type is looked at
	scope    string
	recorded *profileRecording
	set      scaleSet
	random   *rand.Rand

	claim         admission.Pool
	policy        admission.Policy
	grant         admission.Grant
	trial         bool
	awaitingGrant bool // the next grant answers a change of claim or policy
	dirty         bool
	nextWake      time.Time // the earliest step that is on the clock

	workers        map[*plan.Worker]*worker
	workersCreated int
	idle           time.Duration // of the workers that are idle no longer
	untimed        map[Step]bool
}

func newPool(h *host, want pitcrew.Pool) *pool {
	p := &pool{
		host: h, profile: want.Profile, backend: want.Backend, scope: want.Scope.URL(), dirty: true,
		random: rand.New(rand.NewPCG(1, 1)), workers: map[*plan.Worker]*worker{}, untimed: map[Step]bool{},
	}
	p.SetSpec(want.Profile.Spec().WithDefaults())
	p.Key = p.Spec.Name + " " + p.scope
	p.Capacity = want.Profile.Capacity(h.now)
	p.Listed = true
	p.recorded = h.recording.profile(p.Spec.Name)
	p.set = scaleSet{pool: p}
	return p
}

// step carries out the pool's plan until nothing more is due.
func (p *pool) step() {
	now := p.host.now
	p.dirty = false
	if until := p.Capacity.Until; !until.IsZero() && !now.Before(until) {
		p.Capacity = p.profile.Capacity(now)
	}
	p.wakeAt(p.Settle(now, p.nextWorkerName, p.perform))
	p.wakeAt(p.Capacity.Until)
	p.Changes() // nobody observes them

	claim, trial := p.Claim(now)
	claim.Profile = p.Spec.Name
	claim.Scope = p.scope
	policy := p.Policy()
	unchanged := reflect.DeepEqual(claim, p.claim) && reflect.DeepEqual(policy, p.policy) && trial == p.trial
	if !unchanged {
		p.claim = claim
		p.policy = policy
		p.trial = trial
		p.awaitingGrant = true
		p.host.needsSync = true
	}

	if !p.WantsSession(now) {
		p.set.advertise(0) // its session is closed
		return
	}
	if !p.Demand.Known {
		p.set.scheduleReport()
	}
	p.set.advertise(p.Advertised(p.grant.Advertise, now))
}

func (p *pool) nextWorkerName() string {
	p.workersCreated++
	return strconv.Itoa(p.workersCreated)
}

// wakeAt schedules a step at t, unless t has passed or an earlier step is already scheduled.
func (p *pool) wakeAt(t time.Time) {
	now := p.host.now
	wakesSooner := p.nextWake.After(now) && !p.nextWake.After(t)
	if !t.After(now) || wakesSooner {
		return
	}
	p.nextWake = t
	p.host.at(t, func() {
		if p.nextWake.Equal(t) {
			p.dirty = true
		}
	})
}

// after gives the pool a fact once some time has passed.
func (p *pool) after(d time.Duration, fact func()) {
	p.host.after(d, func() {
		fact()
		p.dirty = true
	})
}
