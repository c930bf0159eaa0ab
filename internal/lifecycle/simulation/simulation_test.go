package simulation

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pitcrew/pitcrew/github/githubtest"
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

// kept are seeds that have found a fault.
var kept = []int{4, 6, 78, 176, 205, 292, 334, 1107, 1297, 1885, 2351, 3250, 5181, 8219, 14415}

const steps = 60

func TestPromises(t *testing.T) {
	all := slices.Clone(kept)
	for seed := range *seeds {
		all = append(all, *first+seed)
	}
	slices.Sort(all)
	for _, seed := range slices.Compact(all) {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) { newWorld(t, seed).play() })
		})
	}
}

// world is one run. Its script draws from random on the test's goroutine only.
type world struct {
	t      *testing.T
	seed   int
	random *rand.Rand
	trace  trace
	// traceChecked is how much of the trace checkWorkerStates has read.
	traceChecked int
	// long adds jobs and pauses of hours, and an organization's scope over the repositories'.
	long bool

	github   *githubtest.Server
	acquires bool
	host     *host
	stateDir string
	fleet    fleet
	manager  *manager // nil while it is down
	jobs     []*githubtest.Job
	// doomed names the runners that a fault has killed, whose jobs may be lost.
	doomed sync.Map
}

func newWorld(t *testing.T, seed int) *world {
	w := &world{t: t, seed: seed, random: rand.New(rand.NewPCG(uint64(seed), 0)), stateDir: t.TempDir()}
	options := githubtest.Options{
		Acquire: w.chance(4), LateJobStarted: w.chance(3), BOM: w.chance(2),
		Latency:      oneOf(w, 0, 50*time.Millisecond, 400*time.Millisecond),
		LostJobDelay: oneOf(w, 0, 10*time.Minute),
	}
	w.note("GitHub is %+v", options)
	if !slices.Contains(kept, seed) { // another draw would change the script of a seed that is kept
		w.long = w.chance(5)
	}
	w.github, w.acquires = githubtest.New(options), options.Acquire
	w.host = newHost(w)
	w.setFleet(w.drawFleet())
	return w
}

func (w *world) play() {
	defer func() {
		if w.t.Failed() {
			w.t.Logf("seed %d:\n%s", w.seed, w.trace.String())
		}
	}()
	defer w.host.Close()
	defer w.kill()

	w.start()
	for range steps {
		w.act()
		w.pass(w.drawPause())
		if w.checkPromises(); w.t.Failed() {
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
	w.must(w.manager.Resume(w.t.Context(), ""))

	if w.finishJobs(); w.t.Failed() {
		return
	}
	w.pass(25 * time.Minute) // for lost jobs to end on GitHub, and two looks at its runners
	w.checkPromises()
	w.checkAtRest()

	w.note("drain")
	w.manager.stop()
	w.pass(time.Minute)
	if !w.manager.exited() {
		w.failf("the drain has not ended: %s", w.manager.statusJSON(w))
	}
	if workers, runners := w.host.Workers(), w.github.Runners(); len(workers)+len(runners) > 0 {
		w.failf("left over: workers %+v, runners %+v", workers, runners)
	}
	w.checkWorkerStates()
	w.checkSecrets()
}

// finishJobs waits for every job to end. The host may not stand idle meanwhile.
func (w *world) finishJobs() {
	const patience = time.Hour
	lastRun := time.Now()
	for !w.t.Failed() {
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
			w.failf("a job never ran: %+v\nstatus: %s", waiting[0], w.manager.statusJSON(w))
		}
		w.pass(time.Minute)
		w.checkPromises()
	}
}

func (w *world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) chance(oneIn int) bool { return w.random.IntN(oneIn) == 0 }

func oneOf[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

func (w *world) note(format string, args ...any) {
	fmt.Fprintf(&w.trace, "%s >>> %s\n", time.Now().UTC().Format("15:04:05.000"), fmt.Sprintf(format, args...))
}

// failf may be called from any goroutine.
func (w *world) failf(format string, args ...any) {
	w.note("FAILED: "+format, args...)
	w.t.Errorf(format, args...)
}

func (w *world) must(err error) {
	if err != nil {
		w.t.Fatal(err)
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
