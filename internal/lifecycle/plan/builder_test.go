package plan_test

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

var errBroken = errors.New("broken")

// rules is a table of a pool's rules, each with the steps that show it.
type rules map[string]func(p *pool)

func (r rules) check(t *testing.T) {
	for name, steps := range r {
		t.Run(name, func(t *testing.T) { steps(newPool(t)) })
	}
}

// pool drives a plan.Pool through its exported methods, as the loop does. Unless a
// test says otherwise, every call works at once and every runner connects at once.
// Workers are named w1, w2 and so on, and the first image is v1.
type pool struct {
	plan.Pool
	t         *testing.T
	now, wake time.Time

	// Admission.
	room   int // how many leases it allows
	retire int // how many spare workers its next grant asks for

	// GitHub.
	scaleSet int64
	assigned int
	silent   bool              // no message session opens
	listing  map[string]string // runners that are "missing", "offline", "elsewhere", or listed with no worker

	// The backend.
	backend  backend.Backend
	image    string
	broken   map[string]error // what preparing an image fails with
	mute     bool             // runners do not connect
	activity plan.Activity

	errs    map[plan.Verb]error
	delayed map[plan.Verb]bool
	pending []plan.Action
	calls   map[plan.Verb]int
	causes  map[string]lifecycle.Cause
}

// The planner only asks a backend whether it can park.
type (
	plainBackend   struct{ backend.Backend }
	parkingBackend struct {
		backend.Backend
		backend.Parker
	}
)

func newPool(t *testing.T) *pool {
	return &pool{
		Pool: plan.Pool{Key: "linux", Spec: profile.Spec{Name: "linux"}.WithDefaults(), Capacity: profile.Capacity{Max: 10}, Listed: true},
		t:    t, now: time.Unix(1e9, 0), room: 10, scaleSet: 1, backend: parkingBackend{}, image: "v1",
		listing: map[string]string{}, broken: map[string]error{}, errs: map[plan.Verb]error{},
		delayed: map[plan.Verb]bool{}, calls: map[plan.Verb]int{}, causes: map[string]lifecycle.Cause{},
	}
}

// settle plans, grants and answers calls until nothing more happens at this instant.
func (p *pool) settle() {
	for range 1000 {
		p.plan()
		if !p.silent && !p.Demand.Known && p.WantsSession(p.now) {
			p.ListenerReported(p.report(), p.now)
			continue
		}
		granted := p.grant()
		p.plan()
		if answered := p.answerOne(); !answered && !granted {
			return
		}
	}
	p.t.Fatal("the pool does not settle")
}

func (p *pool) plan() {
	name := func() string { return "w" + strconv.Itoa(p.calls[plan.Create]+1) }
	p.wake = p.Settle(p.now, name, func(a plan.Action) {
		p.calls[a.Verb]++
		p.pending = append(p.pending, a)
	})
	if err := p.IllegalState(); err != nil {
		p.t.Fatal(err)
	}
	for _, change := range p.Changes() {
		if change.Ended {
			p.causes[change.Worker.Name] = change.Worker.Cause
		}
	}
}

func (p *pool) grant() (started bool) {
	claim := p.claim()
	wanted := claim.Jobs + claim.Warm
	g := admission.Grant{Start: max(0, min(wanted, p.room-p.leases())), Retire: p.retire, Advertise: max(1, p.room)}
	if g.Start < wanted {
		g.Withheld.Reason = admission.AtMax
	}
	p.retire = 0
	p.Grant(g, p.Cost())
	return g.Start > 0
}

func (p *pool) claim() admission.Pool {
	claim, _ := p.Claim(p.now)
	return claim
}

func (p *pool) leases() (n int) {
	for _, l := range p.claim().Leases {
		n += l.Working + l.Spare + l.Leaving
	}
	return n
}

// answerOne gives the result of the oldest call that is not delayed.
func (p *pool) answerOne() bool {
	i := slices.IndexFunc(p.pending, func(a plan.Action) bool { return !p.delayed[a.Verb] })
	if i < 0 {
		return false
	}
	a := p.pending[i]
	p.pending = slices.Delete(p.pending, i, i+1)
	w, err := a.Worker, p.errs[a.Verb]
	switch a.Verb {
	case plan.Prepare, plan.Unpark:
		p.Prepared(w, errors.Join(err, p.broken[w.Revision.Resolved.Image]), p.now)
	case plan.Park:
		p.Parked(w, err, p.now)
	case plan.Register:
		p.Registered(w, p.scaleSet, err, p.now)
	case plan.Launch:
		p.Launched(w, err, p.now)
		if err == nil && !p.mute {
			p.RunnerPrinted(w, plan.Sign{Kind: plan.Listening}, p.now, p.now)
		}
	case plan.Deregister:
		p.Deregistered(w, err, p.now)
	case plan.Destroy:
		p.Destroyed(w, err, p.now)
	case plan.Resolve:
		p.Resolved(p.revision(), a.Refresh, err, p.now)
	case plan.Audit:
		p.Audited(p.runners(), err, p.now)
	case plan.Inspect:
		p.Inspected(w, p.activity, p.now)
	}
	return true
}

func (p *pool) revision() *plan.Revision {
	return plan.NewRevision(p.Spec, p.backend, backend.Resolved{Image: p.image, Fingerprint: p.image})
}

func (p *pool) runners() (runners []github.Runner) {
	for _, w := range p.Workers {
		if as := p.listing[w.Name]; as != "missing" {
			runners = append(runners, github.Runner{Name: w.Name, Offline: as == "offline", Elsewhere: as == "elsewhere"})
		}
	}
	if p.listing["stray"] != "" && p.Worker("stray") == nil {
		runners = append(runners, github.Runner{Name: "stray"})
	}
	return runners
}

func (p *pool) report(events ...github.JobEvent) github.Report {
	return github.Report{ScaleSetID: p.scaleSet, Connected: true, Assigned: p.assigned, Events: events}
}

// pass lets time go by. The pool plans only at the times that it has asked for.
func (p *pool) pass(d time.Duration) {
	end := p.now.Add(d)
	p.settle()
	for !p.wake.IsZero() && !p.wake.After(end) {
		p.now = p.wake
		p.settle()
	}
	p.now = end
}

// delay leaves the calls of these kinds unanswered until resume.
func (p *pool) delay(verbs ...plan.Verb) {
	for _, verb := range verbs {
		p.delayed[verb] = true
	}
}

func (p *pool) resume() {
	clear(p.delayed)
	p.settle()
}

// keep sets how many warm workers the profile wants.
func (p *pool) keep(hot, stopped int) {
	p.Capacity.Hot = hot
	p.Capacity.Stopped = stopped
	p.settle()
}

func (p *pool) setMode(mode plan.Mode) {
	p.Mode = mode
	p.settle()
}

// deploy changes the spec's image.
func (p *pool) deploy(image string) {
	p.image = image
	p.SetSpec(p.Spec)
	p.settle()
}

// hear has GitHub report its count, with some events.
func (p *pool) hear(events ...github.JobEvent) {
	p.ListenerReported(p.report(events...), p.now)
	p.settle()
}

// assign has GitHub assign more jobs.
func (p *pool) assign(jobs int) {
	p.settle()
	p.assigned += jobs
	p.hear(slices.Repeat([]github.JobEvent{{Kind: github.JobAssigned}}, jobs)...)
}

// unassign has GitHub take back a job that has not started.
func (p *pool) unassign(result string) {
	p.assigned--
	p.hear(github.JobEvent{Kind: github.JobCompleted, Job: github.Job{Name: "unstarted", Result: result}})
}

// start has a worker take one of the assigned jobs.
func (p *pool) start(name string) {
	p.RunnerPrinted(p.worker(name), plan.Sign{Kind: plan.Running, Job: "test"}, p.now, p.now)
	p.hear(github.JobEvent{Kind: github.JobStarted, Job: github.Job{ID: "job-" + name, Runner: name}})
}

// busy gives a new pool one worker, w1, which is running a job.
func (p *pool) busy() {
	p.assign(1)
	p.start("w1")
}

// complete has GitHub say that a worker's job is over.
func (p *pool) complete(name string) {
	p.assigned--
	p.hear(github.JobEvent{Kind: github.JobCompleted, Job: github.Job{ID: "job-" + name, Runner: name}})
}

// say has a worker's runner print something.
func (p *pool) say(name string, kind plan.SignKind) {
	p.RunnerPrinted(p.worker(name), plan.Sign{Kind: kind}, p.now, p.now)
	p.settle()
}

func (p *pool) exit(name string, code int) {
	p.Exited(p.worker(name), &backend.Exit{Code: code}, []string{"last line"}, p.now)
	p.settle()
}

// adopt has the pool find a worker of its current spec that an earlier process left.
func (p *pool) adopt(name string, phase backend.Phase, f plan.Found) {
	f.Worker = backend.Worker{Name: name, Phase: phase}
	f.Backend = p.backend
	f.Hash = p.revision().Hash
	f.Cost = p.Cost()
	p.Adopt(f, p.now)
}

func (p *pool) worker(name string) *plan.Worker {
	p.t.Helper()
	w := p.Worker(name)
	require.NotNil(p.t, w, "%s is not among %q", name, p.states())
	return w
}

// states lists the workers' states, oldest first, each with its image unless that is v1.
func (p *pool) states() string {
	var states []string
	for _, w := range p.Workers {
		state := string(w.State)
		if image := w.Revision.Resolved.Image; image != "v1" && image != "" {
			state += " " + image
		}
		states = append(states, state)
	}
	return strings.Join(states, ", ")
}

func (p *pool) has(states string) {
	p.t.Helper()
	require.Equal(p.t, states, p.states())
}

// ended checks that a worker has been destroyed, and why.
func (p *pool) ended(name string, cause lifecycle.Cause) {
	p.t.Helper()
	require.Equal(p.t, cause, p.causes[name], "the pool has %q", p.states())
}

func (p *pool) called(verb plan.Verb, times int) {
	p.t.Helper()
	require.Equal(p.t, times, p.calls[verb])
}

func (p *pool) waits(jobs int) {
	p.t.Helper()
	require.Equal(p.t, jobs, p.Waiting(p.now))
}

// advertises checks what GitHub is told when admission allows ten jobs.
func (p *pool) advertises(jobs int) {
	p.t.Helper()
	require.Equal(p.t, jobs, p.Advertised(10, p.now))
}
