package console_test

import (
	"context"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/console"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	scope = "https://github.example/acme"
	token = "made-up-token"
	gib   = 1 << 30
	// hostile is text that would act, if it were not kept as text.
	hostile = `"'><img src=x onerror=alert(1)><script>alert(2)</script><a href="javascript:alert(3)">{{.}}` + "\x1b[31m\u202e"

	config = `# The build host in the office.
github:
  url: https://github.example/acme
  token: "[secret]"
admission:
  budget: {cpus: 32, memory: 96GiB}
profiles:
  linux-small:
    labels: [self-hosted, linux, x64]
    resources: {cpus: 2, memory: 4GiB}
    max: 10
    hourly_cost: 0.04
    timezone: Europe/Paris
    schedule:
      - name: office
        match: {day: [monday, tuesday, wednesday, thursday, friday], time: ["08:00", "19:00"]}
        hot: 2
`
)

// A fleet is a made-up manager, with real history.
type fleet struct {
	*console.Handler

	mu     sync.Mutex
	status lifecycle.Status
	down   error
}

// newFleet returns a busy fleet, whose history is in dir, or off if that is empty.
func newFleet(tb testing.TB, dir string) *fleet {
	f := &fleet{status: busyStatus(time.Now())}
	f.Handler = &console.Handler{
		Token: profile.NewSecret(token),
		Status: func(context.Context) (lifecycle.Status, error) {
			f.mu.Lock()
			defer f.mu.Unlock()
			return f.status, f.down
		},
		Profiles: func() []console.Profile { return []console.Profile{linuxSmall(tb)} },
		Config:   func() string { return config },
	}
	if dir != "" {
		var err error
		f.History, err = history.Open(dir, history.Options{})
		require.NoError(tb, err)
		tb.Cleanup(func() { assert.NoError(tb, f.History.Close()) })
	}
	return f
}

// restart replaces the console with a new one that has a token, and shows the same.
func (f *fleet) restart(token string) {
	f.Handler = &console.Handler{Token: profile.NewSecret(token), Prefix: f.Prefix, Status: f.Status, History: f.History, Profiles: f.Profiles, Config: f.Config}
}

// change replaces the status with a busy one that edit has changed.
func (f *fleet) change(edit func(*lifecycle.Status) (down error)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.status = busyStatus(time.Now())
	f.down = edit(&f.status)
}

func (f *fleet) get(path string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	f.ServeHTTP(w, withToken(path))
	return w
}

func withToken(path string) *http.Request {
	r := httptest.NewRequest(http.MethodGet, "http://localhost:8484"+path, nil)
	r.Header.Set("Authorization", "Bearer "+token)
	return r
}

func linuxSmall(tb testing.TB) console.Profile {
	paris, err := time.LoadLocation("Europe/Paris")
	require.NoError(tb, err)
	spec := profile.Spec{Name: "linux-small", Labels: []string{"self-hosted", "linux", "x64"}, Resources: profile.Resources{CPUs: 2, Memory: 4 * gib}}
	weekdays := []time.Weekday{time.Monday, time.Tuesday, time.Wednesday, time.Thursday, time.Friday}
	return console.Profile{Location: paris, HourlyCost: 0.04, Profile: profile.Scheduled(spec, profile.Capacity{Max: 10, Stopped: 2}, profile.Schedule{
		Location: paris,
		Windows: []profile.Window{
			{Name: "office", Days: weekdays, From: 8 * time.Hour, To: 19 * time.Hour, Hot: new(2)},
			{Name: "nightly", From: 4 * time.Hour, To: 5*time.Hour + 30*time.Minute, Hot: new(4)},
		},
	})}
}

func busyStatus(now time.Time) lifecycle.Status {
	workers := func(pool string, jobs []string, others ...lifecycle.State) (all []lifecycle.WorkerStatus) {
		add := func(state lifecycle.State, job github.Job) {
			n := len(all) + 1
			all = append(all, lifecycle.WorkerStatus{Name: fmt.Sprintf("%s-%x", pool, n*0x1f3a7), State: state, Since: now.Add(time.Duration(-n) * 37 * time.Second), Job: job})
		}
		for _, name := range jobs {
			add(lifecycle.Busy, github.Job{ID: name, Name: name})
		}
		for _, state := range others {
			add(state, github.Job{})
		}
		return all
	}
	held := func(small, android float64) []admission.Holder {
		return []admission.Holder{{Profile: "linux-small", Amount: small}, {Profile: "android", Amount: android}}
	}
	return lifecycle.Status{
		Time: now,
		Budget: []admission.Usage{
			{Quantity: "cpus", Total: 32, Held: 24, Lent: 4, Reserved: 4, SetAside: 4, Holders: held(16, 8)},
			{Quantity: "memory", Total: 96 * gib, Held: 48 * gib, Lent: 8 * gib, Reserved: 8 * gib, SetAside: 16 * gib, Free: 24 * gib, Holders: held(32*gib, 16*gib)},
		},
		Pools: []lifecycle.PoolStatus{{
			Profile: "linux-small", Scope: scope, Health: lifecycle.Health{Condition: lifecycle.Ready}, Waiting: new(0),
			Max: 10, Hot: 2, Stopped: 2, Window: "office", Guarantee: admission.FairShare,
			Workers: workers("linux-small", []string{"lint", "unit tests (go 1.26)", "e2e (chromium)", "build image", "e2e (firefox)", "publish docs"}, lifecycle.Idle, lifecycle.Starting, lifecycle.Stopped, lifecycle.Stopped),
		}, {
			Profile: "android", Scope: scope, Waiting: new(3), Max: 3, Guarantee: admission.FairShare, Workers: workers("android", []string{"assemble"}),
			Health: lifecycle.Health{Condition: lifecycle.Withheld, Reason: admission.NextInLine, Detail: "next in line, needs 4 more cpus (linux-small holds 16 of 32)"},
		}, {
			Profile: "release", Scope: scope, Health: lifecycle.Health{Condition: lifecycle.Ready}, Waiting: new(0),
			Max: 2, Stopped: 1, Guarantee: admission.StartAtOnce, Reserved: 1, Workers: workers("release", nil, lifecycle.Stopped),
		}},
	}
}

// A run is a job and its worker, told to a store as a manager would.
type run struct {
	store   *history.Store
	profile string
	job     github.Job
	worker  lifecycle.WorkerStatus
}

func assign(store *history.Store, pool string, job github.Job, at time.Time) *run {
	r := &run{store: store, profile: pool, job: job}
	r.job.AssignedAt = at
	r.tell(at, lifecycle.JobAssigned)
	return r
}

func (r *run) tell(at time.Time, kind lifecycle.EventKind) {
	e := lifecycle.Event{Time: at, Kind: kind, Profile: r.profile, Scope: scope, Job: r.job}
	if kind == lifecycle.WorkerChanged || kind == lifecycle.WorkerEnded {
		e.Job, e.Worker = github.Job{}, r.worker
	}
	r.store.Observe(e)
}

// start gives the job a worker, which got its lease, was launched and showed the job so long after the assignment.
func (r *run) start(tier lifecycle.Tier, leased, launched, started time.Duration) *run {
	at := r.job.AssignedAt
	r.job.Runner, r.job.StartedAt = r.profile+"-"+r.job.ID, at.Add(started)
	r.worker = lifecycle.WorkerStatus{
		Name: r.job.Runner, State: lifecycle.Busy, Since: at.Add(started), Job: r.job, Tier: tier,
		Cost: profile.Quantities{"cpus": 1, "memory": 3 * gib}, Resources: profile.Quantities{"cpus": 2, "memory": 4 * gib},
		Created: at.Add(leased), Leased: at.Add(leased), Launched: at.Add(launched), JobStarted: at.Add(started),
	}
	r.tell(r.job.StartedAt, lifecycle.WorkerChanged)
	r.tell(r.job.StartedAt, lifecycle.JobStarted)
	return r
}

func (r *run) end(after time.Duration, result string, cause lifecycle.Cause, code int) {
	at := r.job.StartedAt.Add(after)
	r.job.Result, r.job.FinishedAt = result, at
	r.worker.State, r.worker.Exited, r.worker.Cause, r.worker.ExitCode = lifecycle.Removing, at, cause, &code
	r.tell(at, lifecycle.JobCompleted)
	r.tell(at, lifecycle.WorkerEnded)
}

// record stores the worker's output. An empty line stands for a gap.
func (r *run) record(ctx context.Context, lines iter.Seq[string], sampler backend.Sampler) error {
	return r.store.Record(ctx, lifecycle.Recording{Profile: r.profile, Scope: scope, Worker: r.worker.Name, Sampler: sampler, Lines: func(string) iter.Seq[backend.Line] {
		return func(yield func(backend.Line) bool) {
			n := 0
			for text := range lines {
				if n++; !yield(backend.Line{Time: time.Now(), Text: text, Gap: text == "", Cursor: fmt.Sprint(n)}) {
					return
				}
			}
		}
	}})
}

// recorded returns a directory with the history that script makes. Its clock is simulated, and starts a quarter of an hour ago.
func recorded(t *testing.T, script func(*testing.T, *history.Store)) string {
	dir, start := t.TempDir(), time.Now().Add(-15*time.Minute)
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(start))
		store, err := history.Open(dir, history.Options{})
		require.NoError(t, err)
		script(t, store)
		require.NoError(t, store.Close())
	})
	return dir
}

// leak is a worker whose memory grows to 4 GiB in four minutes.
type leak struct{ since time.Time }

func (l leak) Sample(context.Context, string) (backend.Sample, error) {
	age := time.Since(l.since).Seconds()
	return backend.Sample{
		Span: 5 * time.Second, CPUs: min(age/20, 1.2+0.5*math.Sin(age/17)+0.25*math.Sin(age/3)),
		Memory: int64(gib * min(0.3+age/58+0.15*math.Sin(age/13), 3.98)),
	}, nil
}

// busyWeek is a week of jobs, and then the job "oom", which runs out of memory.
func busyWeek(t *testing.T, store *history.Store) {
	random, now := rand.New(rand.NewPCG(1, 2)), time.Now()
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	upTo := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) }
	job := func(id, name string) github.Job {
		repository := pick("acme/storefront", "acme/payments", "acme/mobile")
		return github.Job{
			ID: id, Name: name, Repository: repository, RunID: 4711, Trigger: pick("push", "pull_request"),
			Workflow: repository + "/.github/workflows/ci.yml@refs/heads/main", Labels: []string{"linux-small"},
		}
	}
	for at := now.Add(-7 * 24 * time.Hour); at.Before(now.Add(-5 * time.Minute)); {
		r := assign(store, "linux-small", job(fmt.Sprintf("%08x", random.Uint32()), pick("lint", "unit tests (go 1.26)", "build image", "e2e (chromium)", "publish docs")), at)
		switch lease := upTo(20 * time.Second); pick("hot", "hot", "stopped", "cold") {
		case "hot":
			r.start(lifecycle.TierHot, -21*time.Minute, -20*time.Minute, 300*time.Millisecond+upTo(time.Second))
		case "stopped":
			r.start(lifecycle.TierStopped, lease/9, lease/9+time.Second, lease/9+4*time.Second)
		default:
			r.start(lifecycle.TierCold, lease, lease+3*time.Second, lease+7*time.Second)
		}
		r.end(20*time.Second+upTo(4*time.Minute), pick("succeeded", "succeeded", "succeeded", "succeeded", "succeeded", "succeeded", "failed", "canceled"), lifecycle.CauseFinished, 0)
		synctest.Wait()
		if at = at.Add(upTo(25 * time.Minute)); at.Hour() < 7 || at.Hour() > 18 {
			at = at.Add(upTo(3 * time.Hour))
		}
	}

	r := assign(store, "linux-small", job("oom", "integration tests (postgres 17)"), now)
	time.Sleep(53 * time.Second)
	r.start(lifecycle.TierCold, 41*time.Second, 47*time.Second, 53*time.Second)
	require.NoError(t, r.record(t.Context(), func(yield func(string) bool) {
		for _, text := range []string{
			"√ Connected to GitHub", "Listening for Jobs", "Running job: integration tests (postgres 17)", "\x1b[36mgo test -race ./...\x1b[0m",
			"ok  \tacme.example/store/cart\t14.2s", "ok  \tacme.example/store/catalog\t31.9s", "", "ok  \tacme.example/store/orders\t22.4s",
			"=== RUN   TestImportOfEveryInvoice", "    import_test.go:88: loaded 1200000 rows", "    import_test.go:88: loaded 2400000 rows", "Killed",
		} {
			time.Sleep(20 * time.Second)
			if !yield(text) {
				return
			}
		}
	}, leak{time.Now()}))
	store.AddMirrorUse(r.worker.Name, lifecycle.MirrorUse{Hits: 2, Misses: 1, ActionHits: 4, HitBytes: 1536 << 20, MissBytes: 40 << 20, UploadBytes: 3 << 20})
	r.worker.Problem = "The worker used more than its 4GiB of memory."
	r.end(4*time.Minute, "failed", lifecycle.CauseOutOfMemory, 137)
}
