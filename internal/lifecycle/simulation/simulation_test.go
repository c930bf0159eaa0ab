package simulation

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/lifecycle/harness"
	"github.com/pitcrew/pitcrew/internal/testing/race"
)

var (
	seeds = flag.Int("seeds", defaultSeeds(), "how many seeds to simulate")
	first = flag.Int("first", 1, "the first seed")
)

func defaultSeeds() int {
	if race.Enabled { // which makes a seed several times slower
		return 20
	}
	return 200
}

const steps = 60

func TestPromises(t *testing.T) {
	for seed := *first; seed < *first+*seeds; seed++ {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) { newWorld(t, seed).play() })
		})
	}
}

// world is one run. Its script draws from random on the test's goroutine only.
type world struct {
	*harness.World
	seed   int
	random *rand.Rand
	trace  trace
	// traceChecked is how much of the trace checkWorkerStates has read.
	traceChecked int
	// long adds jobs and pauses of hours, and an organization's scope over the repositories'.
	long bool

	acquires bool
	host     *host
	fleet    fleet
	manager  *manager // nil while it is down
	jobs     []*githubtest.Job
	// doomed names the runners that a fault has killed, whose jobs may be lost.
	doomed sync.Map
}

func newWorld(t *testing.T, seed int) *world {
	w := &world{seed: seed, random: rand.New(rand.NewPCG(uint64(seed), 0))}
	options := githubtest.Options{
		Acquire: w.chance(4), LateJobStarted: w.chance(3), BOM: w.chance(2),
		Latency:      oneOf(w, 0, 50*time.Millisecond, 400*time.Millisecond),
		LostJobDelay: oneOf(w, 0, 10*time.Minute),
	}
	w.note("GitHub is %+v", options)
	w.long = w.chance(5)
	w.World = harness.NewWorld(t, options)
	w.acquires = options.Acquire
	w.host = newHost(w)
	w.setFleet(w.drawFleet())
	return w
}

func (w *world) play() {
	defer func() {
		if w.T.Failed() {
			w.T.Logf("seed %d:\n%s", w.seed, w.trace.String())
		}
	}()
	defer w.kill()

	w.start()
	for range steps {
		w.act()
		harness.Pass(w.drawPause())
		w.checkPromises()
		if w.T.Failed() {
			return
		}
	}
	w.recover()
}

// drawPause returns the time until the next step, which is how long a fault may last at least.
func (w *world) drawPause() time.Duration {
	if w.long && w.chance(10) {
		return oneOf(w, 6*time.Minute, 6*time.Minute, 25*time.Minute, 25*time.Minute, 2*time.Hour)
	}
	return oneOf(w, 0, 30*time.Millisecond, 300*time.Millisecond, time.Second, 3*time.Second, 20*time.Second, 2*time.Minute)
}

// recover ends every fault, and checks that all jobs run and nothing is left.
func (w *world) recover() {
	w.note("faults end")
	w.heal()
	w.setFleet(w.fleet.servingAll())
	if w.manager == nil {
		w.start()
	}
	w.reload()
	w.must(w.manager.Resume(w.T.Context(), ""))

	w.finishJobs()
	if w.T.Failed() {
		return
	}
	harness.Pass(25 * time.Minute) // for lost jobs to end on GitHub, and two looks at its runners
	w.checkPromises()
	w.checkAtRest()

	w.note("drain")
	w.manager.Stop()
	harness.Pass(time.Minute)
	if !w.manager.Exited() {
		w.failf("the drain has not ended: %s", w.statusJSON())
	}
	if workers, runners := w.host.Workers(), w.GitHub.Runners(); len(workers)+len(runners) > 0 {
		w.failf("left over: workers %+v, runners %+v", workers, runners)
	}
	w.checkWorkerStates()
	w.checkSecrets()
}

// finishJobs waits for every job to end. The host may not stand idle meanwhile.
func (w *world) finishJobs() {
	const patience = time.Hour
	lastRun := time.Now()
	for !w.T.Failed() {
		var waiting []githubtest.JobState
		running := false
		for _, job := range w.jobs {
			switch state := job.State(); {
			case state.Phase == githubtest.Running:
				running = true
				lastRun = time.Now()
			case state.FinishedAt.IsZero():
				waiting = append(waiting, state)
			case state.StartedAt.After(lastRun):
				lastRun = state.StartedAt
			}
		}
		if !running && len(waiting) == 0 {
			return
		}
		if time.Since(lastRun) > patience {
			w.failf("a job never ran: %+v\nstatus: %s", waiting[0], w.statusJSON())
		}
		harness.Pass(time.Minute)
		w.checkPromises()
	}
}

func (w *world) chance(oneIn int) bool { return w.random.IntN(oneIn) == 0 }

func oneOf[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

func (w *world) note(format string, args ...any) {
	fmt.Fprintf(&w.trace, "%s >>> %s\n", time.Now().UTC().Format("15:04:05.000"), fmt.Sprintf(format, args...))
}

// failf may be called from any goroutine.
func (w *world) failf(format string, args ...any) {
	w.note("FAILED: "+format, args...)
	w.T.Errorf(format, args...)
}

func (w *world) must(err error) {
	if err != nil {
		w.T.Fatal(err)
	}
}

// trace is the script's steps among the managers' logs.
type trace struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *trace) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *trace) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
