package scenario

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/lifecycle/harness"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	repository = "acme/app"
	// bootTime and latency are how long a worker takes to prepare, and GitHub to answer.
	bootTime = time.Second
	latency  = 100 * time.Millisecond
	// moment is enough for a job to start if nothing is in its way.
	moment = 3 * time.Second
)

// world is a simulated GitHub and host, on a virtual clock, for real managers to serve.
type world struct {
	*harness.World
	host  *backendtest.Memory
	scope github.Scope

	intercept atomic.Pointer[func(context.Context, backendtest.Call) error]

	mu     sync.Mutex
	events []lifecycle.Event
}

// simulate runs a test in a world of its own.
func simulate(t *testing.T, test func(*testing.T, *world)) {
	t.Helper()
	simulateWith(t, githubtest.Options{}, test)
}

func simulateWith(t *testing.T, opts githubtest.Options, test func(*testing.T, *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		opts.Latency = latency
		w := &world{World: harness.NewWorld(t, opts)}
		w.host = w.newHost()
		w.scope = w.ScopeOf(repository, w.GitHub.Token())
		test(t, w)
	})
}

func (w *world) newHost() *backendtest.Memory {
	return w.NewHost(bootTime, func(ctx context.Context, call backendtest.Call) error {
		if f := w.intercept.Load(); f != nil && *f != nil {
			return (*f)(ctx, call)
		}
		return nil
	})
}

// interceptHost has f see every call on the backend. Nil ends that.
func (w *world) interceptHost(f func(context.Context, backendtest.Call) error) { w.intercept.Store(&f) }

// failHost makes the backend's methods of those names fail, or all of them if none is named.
func (w *world) failHost(err error, methods ...string) {
	w.interceptHost(func(_ context.Context, call backendtest.Call) error {
		if len(methods) == 0 || slices.Contains(methods, call.Method) {
			return err
		}
		return nil
	})
}

// upTo is the plainest profile.
func upTo(name string, limit int) profile.Profile {
	return profile.Fixed(profile.Spec{Name: name}, profile.Capacity{Max: limit})
}

func (w *world) config(profiles ...profile.Profile) pitcrew.Config {
	config := pitcrew.Config{
		StateDir:  w.StateDir,
		Logger:    slog.New(slog.NewTextHandler(w.T.Output(), &slog.HandlerOptions{Level: slog.LevelDebug})),
		Observers: []lifecycle.Observer{w},
	}
	for _, p := range profiles {
		config.Pools = append(config.Pools, pitcrew.Pool{Profile: p, Backend: w.host, Scope: w.scope})
	}
	return config
}

func (w *world) Observe(e lifecycle.Event) {
	if strings.Contains(e.Message, plan.ErrIllegalState.Error()) {
		w.T.Error(e.Message)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.events = append(w.events, e)
}

// seen returns the events of a kind so far.
func (w *world) seen(kind lifecycle.EventKind) []lifecycle.Event {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(w.events), func(e lifecycle.Event) bool { return e.Kind != kind })
}

// causes counts why workers have ended.
func (w *world) causes() map[lifecycle.Cause]int {
	causes := map[lifecycle.Cause]int{}
	for _, e := range w.seen(lifecycle.WorkerEnded) {
		causes[e.Worker.Cause]++
	}
	return causes
}

// running is a manager whose Run has been called.
type running struct{ *harness.Process }

// serve runs a manager for some profiles, and gives it time to connect.
func (w *world) serve(profiles ...profile.Profile) *running { return w.start(w.config(profiles...)) }

func (w *world) start(config pitcrew.Config) *running {
	m := w.launch(config)
	pass(moment)
	return m
}

func (w *world) launch(config pitcrew.Config) *running {
	m := &running{w.NewProcess()}
	m.Start(config)
	return m
}

// pool returns the status of a profile's first pool.
func (m *running) pool(name string) lifecycle.PoolStatus {
	m.T.Helper()
	pools := m.MustStatus().Pools
	i := slices.IndexFunc(pools, func(p lifecycle.PoolStatus) bool { return p.Profile == name })
	require.GreaterOrEqual(m.T, i, 0, "no pool of %s", name)
	return pools[i]
}

var pass = harness.Pass

type jobs []*githubtest.Job

// held is the length of a job that runs until it is finished.
const held = 0

func (w *world) queue(label string, n int, length time.Duration) jobs {
	return w.queueAt(repository, label, n, length)
}

func (w *world) queueAt(repository, label string, n int, length time.Duration) (queued jobs) {
	for range n {
		queued = append(queued, w.GitHub.Queue(githubtest.JobSpec{Repository: repository, Labels: []string{label}, Duration: length}))
	}
	return queued
}

// busy queues held jobs, and checks that they start.
func (w *world) busy(label string, n int) jobs {
	w.T.Helper()
	queued := w.queue(label, n, held)
	pass(moment)
	require.Len(w.T, queued.in(githubtest.Running), n)
	return queued
}

// serves checks that a new job runs to its end within a time.
func (w *world) serves(label string, within time.Duration) githubtest.JobState {
	w.T.Helper()
	job := w.queue(label, 1, time.Second)
	job.succeed(w.T, within+time.Second)
	return job[0].State()
}

func (js jobs) in(phase githubtest.Phase) jobs {
	return slices.DeleteFunc(slices.Clone(js), func(j *githubtest.Job) bool { return j.State().Phase != phase })
}

func (js jobs) finish() {
	for _, j := range js {
		j.Finish()
	}
}

// succeed waits for the jobs to end, and checks that they did so well and in time.
func (js jobs) succeed(t *testing.T, within time.Duration) {
	t.Helper()
	deadline := time.After(within)
	for _, j := range js {
		select {
		case <-j.Done():
			require.Equal(t, githubtest.Succeeded, j.State().Phase)
		case <-deadline:
			require.FailNow(t, "a job has not ended", "after %v it is %+v", within, j.State())
		}
	}
	synctest.Wait()
}

func wait(s githubtest.JobState) time.Duration { return s.StartedAt.Sub(s.QueuedAt) }

// clean checks that no worker and no registration is left.
func (w *world) clean() {
	w.T.Helper()
	require.Empty(w.T, w.host.Workers())
	require.Empty(w.T, w.GitHub.Runners())
}
