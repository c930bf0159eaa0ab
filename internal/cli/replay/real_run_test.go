package replay_test

import (
	"context"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/cli/replay"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

const scopeURL = "https://github.example/acme/app"

// A setting is the part of a config that a test varies.
type setting struct {
	budget       float64
	lint, build  profile.Capacity
	reservedLint int
}

func (s setting) config(b *backendtest.Memory, scope github.Scope) pitcrew.Config {
	lint := profile.Spec{Name: "lint", Admission: profile.Admission{Reserved: s.reservedLint}}
	build := profile.Spec{Name: "build", Admission: profile.Admission{Cost: profile.Quantities{profile.Units: 2}}}
	return pitcrew.Config{Budget: profile.Quantities{profile.Units: s.budget}, Pools: []pitcrew.Pool{
		{Profile: profile.Fixed(lint, s.lint), Backend: b, Scope: scope},
		{Profile: profile.Fixed(build, s.build), Backend: b, Scope: scope},
	}}
}

type arrival struct {
	at, length time.Duration
	profile    string
}

// workload is pushes that each bring a burst of jobs, of more than the budget holds.
func workload(seed uint64) (jobs []arrival) {
	random := rand.New(rand.NewPCG(seed, 0))
	between := func(low, high time.Duration) time.Duration {
		return low + time.Duration(random.Int64N(int64(high-low))).Truncate(time.Millisecond)
	}
	var at time.Duration
	for range pushes {
		at += between(2*time.Minute, 6*time.Minute)
		for range 3 + random.IntN(5) {
			jobs = append(jobs, arrival{at + between(0, 20*time.Second), between(15*time.Second, 40*time.Second), "lint"})
		}
		for range 3 + random.IntN(4) {
			jobs = append(jobs, arrival{at + between(0, 20*time.Second), between(50*time.Second, 90*time.Second), "build"})
		}
	}
	slices.SortStableFunc(jobs, func(a, b arrival) int { return int(a.at - b.at) })
	return jobs
}

// A run is what a real manager made of a workload.
type run struct {
	dir string
	// waits are by profile and in order, as GitHub saw them: from the queue if it reports that time, or else from assignment.
	waits map[string][]time.Duration
}

// record is serve with a real history store.
func record(t *testing.T, s setting, seed uint64, queueTimes bool) (r run) {
	t.Helper()
	r.dir = t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		store, err := history.Open(r.dir, history.Options{})
		require.NoError(t, err)
		r.waits = serve(t, s, seed, queueTimes, store)
		require.NoError(t, store.Close())
	})
	return r
}

// serve has a real manager serve a seed's workload, on a host whose workers
// take varied times to start, and returns a run's waits. It needs a synctest bubble.
func serve(t *testing.T, s setting, seed uint64, queueTimes bool, observers ...lifecycle.Observer) map[string][]time.Duration {
	t.Helper()
	waits := map[string][]time.Duration{}
	server := githubtest.New(githubtest.Options{Latency: 50 * time.Millisecond, Acquire: queueTimes})
	host := backendtest.NewMemory(backendtest.MemoryOptions{
		Intercept: delays(seed),
		Runner: func(ctx context.Context, jit string, out io.Writer) int {
			return githubtest.RunRunner(ctx, server.Client(), jit, out)
		},
	})
	defer host.Close()
	scope, err := github.NewScope(github.Options{URL: scopeURL, Token: profile.NewSecret(server.Token()), HTTPClient: server.Client()})
	require.NoError(t, err)
	config := s.config(host, scope)
	config.StateDir, config.Observers = t.TempDir(), observers
	manager, err := pitcrew.New(config)
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, manager.Run(ctx)) })

	began, arrivals := time.Now(), workload(seed)
	jobs := make([]*githubtest.Job, len(arrivals))
	for i, a := range arrivals {
		time.Sleep(time.Until(began.Add(a.at)))
		jobs[i] = server.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{a.profile}, Duration: a.length})
	}
	for i, job := range jobs {
		<-job.Done()
		state, name := job.State(), arrivals[i].profile
		assert.Equal(t, githubtest.Succeeded, state.Phase)
		if !queueTimes {
			state.QueuedAt = state.AssignedAt
		}
		waits[name] = append(waits[name], state.StartedAt.Sub(state.QueuedAt))
	}
	time.Sleep(time.Second)
	stop()
	running.Wait()
	for _, each := range waits {
		slices.Sort(each)
	}
	return waits
}

// delays makes a backend's calls take time, each profile's from a stream of its own.
func delays(seed uint64) func(context.Context, backendtest.Call) error {
	least := map[string]time.Duration{"Prepare": 4 * time.Second, "Launch": time.Second, "Unpark": 100 * time.Millisecond, "Destroy": 200 * time.Millisecond}
	var mu sync.Mutex
	streams := map[string]*rand.Rand{}
	return func(ctx context.Context, call backendtest.Call) error {
		mu.Lock()
		key := call.Method + plan.ProfileOf(call.Name)
		if streams[key] == nil {
			streams[key] = rand.New(rand.NewPCG(seed, uint64(len(key))))
		}
		delay := time.Duration(float64(least[call.Method]) * (1 + streams[key].Float64()/2))
		mu.Unlock()
		select {
		case <-time.After(delay):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// namedScope has a URL and nothing behind it.
type namedScope string

func (s namedScope) URL() string                            { return string(s) }
func (namedScope) Listener(github.ScaleSet) github.Listener { return nil }

// offline is the config with a backend and a scope that cannot be called.
func (s setting) offline() pitcrew.Config { return s.config(nil, namedScope(scopeURL)) }

func replayed(t testing.TB, dir string, config pitcrew.Config, since time.Time) (replay.Report, error) {
	t.Helper()
	reader, err := history.OpenReader(dir)
	require.NoError(t, err)
	defer reader.Close()
	return replay.Run(t.Context(), reader, config, since)
}
