package github_test

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/profile"
)

const repoURL = "https://github.com/acme/app"

var linux = github.ScaleSet{Name: "linux", Labels: []string{"linux", "self-hosted"}}

// A world is a simulated GitHub on a simulated clock.
type world struct {
	*githubtest.Server
	t *testing.T
}

func simulate(t *testing.T, options githubtest.Options) world {
	t.Helper()
	return world{githubtest.New(options), t}
}

// pass lets time go by, and everything settle.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// scope fills in whatever options leaves out.
func (w world) scope(options github.Options) github.Scope {
	if options.URL == "" {
		options.URL = repoURL
	}
	if options.App == nil && options.Token.Reveal() == "" {
		options.Token = profile.NewSecret(w.Token())
	}
	if options.HTTPClient == nil {
		options.HTTPClient = w.Client()
	}
	scope, err := github.NewScope(options)
	require.NoError(w.t, err)
	return scope
}

func (w world) listener(set github.ScaleSet) github.Listener {
	return w.scope(github.Options{}).Listener(set)
}

func (w world) queue(n int) []*githubtest.Job {
	jobs := make([]*githubtest.Job, n)
	for i := range jobs {
		jobs[i] = w.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"linux"}})
	}
	synctest.Wait()
	return jobs
}

// run registers a runner and connects it.
func (w world) run(l github.Listener, name string) {
	registration, err := l.Register(w.t.Context(), name)
	require.NoError(w.t, err)
	go githubtest.RunRunner(w.t.Context(), w.Client(), registration.JITConfig.Reveal(), w.t.Output())
	synctest.Wait()
}

func (w world) onlySet() githubtest.ScaleSet {
	sets := w.ScaleSets()
	require.Len(w.t, sets, 1)
	return sets[0]
}

const always = 1 << 30

// spoil applies fault to the next few calls of one kind.
func (w world) spoil(op githubtest.Op, times int32, fault githubtest.Fault) {
	var seen atomic.Int32
	w.Intercept(func(call githubtest.Call) githubtest.Fault {
		if call.Op == op && seen.Add(1) <= times {
			return fault
		}
		return githubtest.Fault{}
	})
}

// A pool is the caller of Listen.
type pool struct {
	github.Listener
	capacity chan int
	stop     func()

	mu      sync.Mutex
	reports []github.Report
}

func (w world) listen(l github.Listener, capacity int, saved string) *pool {
	ctx, cancel := context.WithCancel(w.t.Context())
	p := &pool{Listener: l, capacity: make(chan int)}
	returned := make(chan error)
	p.stop = sync.OnceFunc(func() {
		cancel()
		require.NoError(w.t, <-returned)
	})
	w.t.Cleanup(p.stop)
	go func() {
		returned <- l.Listen(ctx, github.ListenRequest{Saved: saved, Capacity: p.capacity, Report: func(r github.Report) {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.reports = append(p.reports, r)
		}})
	}()
	p.capacity <- capacity
	synctest.Wait()
	return p
}

func (w world) serve(capacity int) *pool { return w.listen(w.listener(linux), capacity, "") }

func (p *pool) all() []github.Report {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.reports)
}

func (p *pool) last() github.Report {
	all := append([]github.Report{{}}, p.all()...)
	return all[len(all)-1]
}

func (p *pool) events() (events []github.JobEvent) {
	for _, r := range p.all() {
		events = append(events, r.Events...)
	}
	return events
}

// faults returns the text of each error reported, without repeats.
func (p *pool) faults() (texts []string) {
	for _, r := range p.all() {
		if r.Err != nil {
			texts = append(texts, r.Err.Error())
		}
	}
	return slices.Compact(texts)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }
