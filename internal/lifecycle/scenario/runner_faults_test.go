package scenario

import (
	"context"
	"io"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// spoilNextRunners gives a fault to the next n runners that start, and to no other.
func (w *world) spoilNextRunners(n int32, fault githubtest.RunnerFault) {
	var started atomic.Int32
	w.GitHub.InterceptRunners(func(githubtest.Runner) githubtest.RunnerFault {
		if started.Add(1) > n {
			return ""
		}
		return fault
	})
}

// spoilRunnersOfOtherSpecs gives a fault to the runners of every spec but one.
func (w *world) spoilRunnersOfOtherSpecs(goodHash string, fault githubtest.RunnerFault) {
	w.GitHub.InterceptRunners(func(r githubtest.Runner) githubtest.RunnerFault {
		good := func(worker backend.Worker) bool { return worker.Name == r.Name && worker.Metadata["spec"] == goodHash }
		if slices.ContainsFunc(w.host.Workers(), good) {
			return ""
		}
		return fault
	})
}

// imageHost is a backend that tells which images it was last asked to keep, and
// on which the runners of specs with a prerun hook cannot update themselves.
type imageHost struct {
	*backendtest.Memory
	kept atomic.Pointer[[]string]
}

const noSelfUpdate = "its folder is read-only"

func (h *imageHost) Resolve(ctx context.Context, req backend.ResolveRequest) (backend.Resolved, error) {
	resolved, err := h.Memory.Resolve(ctx, req)
	if req.Spec.Prerun.Script != "" {
		resolved.NoSelfUpdate = noSelfUpdate
	}
	return resolved, err
}

func (h *imageHost) Prune(_ context.Context, req backend.PruneRequest) error {
	h.kept.Store(&req.Keep)
	return nil
}

func (w *world) configOn(host backend.Backend, p profile.Profile) pitcrew.Config {
	config := w.config(p)
	config.Pools[0].Backend = host
	return config
}

// stays checks the pool "linux" every second for a time.
func (m *running) stays(d time.Duration, check func(lifecycle.PoolStatus)) {
	m.T.Helper()
	for range d / time.Second {
		pass(time.Second)
		check(m.pool("linux"))
	}
}

func TestF38RunnerThatSkippedItsJobIsReplaced(t *testing.T) {
	for name, c := range map[string]struct {
		trace  string
		within time.Duration
	}{
		"at once if its trace says so":     {"1", moment},
		"or once a job has passed it over": {"", 15*time.Second + moment},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("ACTIONS_RUNNER_PRINT_LOG_TO_STDOUT", c.trace)
			simulate(t, func(t *testing.T, w *world) {
				w.spoilNextRunners(1, githubtest.SkipJob)
				m := w.serve(upTo("linux", 4))
				cancelled := w.queue("linux", 1, held)
				pass(moment)
				require.Len(t, cancelled.in(githubtest.Canceled), 1)

				w.serves("linux", c.within)
				assert.Equal(t, 1, w.causes()[lifecycle.CauseGhost])
				assert.Nil(t, m.pool("linux").LastFailure)
			})
		})
	}
}

func TestF38SpentRunnerIsFoundWhileOthersTakeJobs(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(linux(profile.Spec{}, profile.Capacity{Max: 2, Hot: 1}))
		require.True(t, w.GitHub.DropRunnerSilently(w.GitHub.Runners()[0].Name))
		w.queue("linux", 30, 2*time.Second)
		pass(15*time.Second + moment)
		assert.Equal(t, 1, w.causes()[lifecycle.CauseGhost])
	})
}

func TestF39ExitsForJobsThatAreGoneAreNoFailure(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(upTo("linux", 4))
		for range 2 {
			w.spoilRunners(githubtest.JobGone)
			queued := w.queue("linux", 3, held)
			pass(bootTime + time.Second/2)
			for _, job := range queued {
				job.Cancel()
			}
			m.stays(2*time.Minute, func(pool lifecycle.PoolStatus) { require.Equal(t, lifecycle.Ready, pool.Condition) })
		}
		assert.Equal(t, map[lifecycle.Cause]int{lifecycle.CauseExpired: 6}, w.causes())
		assert.Nil(t, m.pool("linux").LastFailure)
	})
}

func TestF39RunnersThatKeepExitingAtOnceBackOff(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.spoilRunners(githubtest.JobGone)
		m := w.serve(linux(profile.Spec{}, profile.Capacity{Max: 4, Hot: 4}))
		pass(2 * moment)
		m.stays(10*time.Minute, func(pool lifecycle.PoolStatus) { require.Equal(t, lifecycle.Failing, pool.Condition) })
		assert.Less(t, w.GitHub.Calls(githubtest.OpRegisterRunner), 40)

		w.spoilRunners("")
		pass(time.Minute)
		assert.Equal(t, 4, m.pool("linux").Count(lifecycle.Idle))
	})
}

func TestF40RunnersDoNotUpdateThemselvesWhereTheyCannot(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		host := &imageHost{Memory: w.host}
		capacity := profile.Capacity{Max: 1, Hot: 1}
		unable := w.configOn(host, linux(profile.Spec{Image: "runner", Prerun: hook(":")}, capacity))
		able := w.configOn(host, linux(profile.Spec{Image: "runner"}, capacity))
		selfUpdate := func() bool { return w.GitHub.ScaleSets()[0].SelfUpdate }

		w.spoilRunners(githubtest.Outdated)
		m := w.start(unable)
		m.stays(5*time.Minute, func(pool lifecycle.PoolStatus) {
			require.False(t, selfUpdate())
			require.Equal(t, lifecycle.Failing, pool.Condition)
			require.Contains(t, pool.Detail, noSelfUpdate)
		})

		m.MustApply(able)
		w.serves("linux", time.Minute)
		assert.True(t, selfUpdate())

		m.MustApply(unable)
		pass(moment)
		assert.False(t, selfUpdate())
	})
}

func TestF40NewerImageIsFoundSoonWhereRunnersCannotUpdate(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.spoilRunners(githubtest.Outdated)
		spec := profile.Spec{Image: "runner", Prerun: hook(":")}
		m := w.start(w.configOn(&imageHost{Memory: w.host}, linux(spec, profile.Capacity{Max: 1, Hot: 1})))
		pass(5 * time.Minute)
		w.host.Retag("runner")
		pass(11 * time.Minute)
		assert.Equal(t, "runner@1", m.pool("linux").Image)
	})
}

func TestF40ExitDuringAnUpdateIsAFailure(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.spoilRunners(githubtest.UpdateFails)
		standIn := w.Runner
		w.Runner = func(ctx context.Context, jit string, out io.Writer) int {
			code := standIn(ctx, jit, out)
			if code == 0 {
				timing.Sleep(ctx, time.Minute) // for the download, and run.sh's wait for the update
			}
			return code
		}
		m := w.serve(linux(profile.Spec{Image: "runner"}, profile.Capacity{Max: 1, Hot: 1}))
		pass(3 * time.Minute)
		require.True(t, w.GitHub.ScaleSets()[0].SelfUpdate)
		m.stays(5*time.Minute, func(pool lifecycle.PoolStatus) {
			require.Equal(t, lifecycle.Failing, pool.Condition)
			require.Contains(t, pool.Detail, "exited while it updated itself")
		})
	})
}

func TestF41LastGoodImageOutlastsARunnerThatIsRefusedLate(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		host := &imageHost{Memory: w.host}
		config := func(image string) pitcrew.Config {
			return w.configOn(host, linux(profile.Spec{Image: image, Prerun: hook(":")}, profile.Capacity{Max: 4, Hot: 2}))
		}
		m := w.start(config("good"))
		pass(time.Minute)
		w.spoilRunnersOfOtherSpecs(m.pool("linux").SpecHash, githubtest.OutdatedSlowly)

		replaced := w.causes()[lifecycle.CauseReplaced]
		m.MustApply(config("outdated"))
		pass(time.Minute)
		m.stays(10*time.Minute, func(pool lifecycle.PoolStatus) {
			require.Contains(t, *host.kept.Load(), "good@0")
			require.Equal(t, "good@0", pool.Image)
			require.Equal(t, lifecycle.Ready, pool.Condition)
		})
		assert.Equal(t, replaced, w.causes()[lifecycle.CauseReplaced], "its tries leave the good warm workers alone")
		w.serves("linux", moment)

		w.spoilRunners("")
		m.MustApply(config("newer"))
		pass(time.Minute)
		assert.Equal(t, []string{"newer@0"}, *host.kept.Load())
	})
}

func TestF41ProfileWhoseRunnerIsRefusedLateRecoversWithNoJob(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.spoilRunners(githubtest.OutdatedSlowly)
		spec := profile.Spec{Prerun: hook(":"), IdleTimeout: 10 * time.Second}
		m := w.start(w.configOn(&imageHost{Memory: w.host}, linux(spec, profile.Capacity{Max: 1})))
		job := w.queue("linux", 1, held)
		pass(30*time.Second + moment)
		m.stays(2*time.Minute, func(pool lifecycle.PoolStatus) { require.Equal(t, lifecycle.Failing, pool.Condition) })

		job[0].Cancel()
		w.spoilRunners("")
		pass(10 * time.Minute)
		assert.Equal(t, lifecycle.Ready, m.pool("linux").Condition)
		w.clean()
	})
}
