package scenario

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// copyTime is how long a keeper takes to keep a worker's files.
const copyTime = 5 * time.Minute

// keeper is a backend that keeps files.
type keeper struct {
	hookRunner
	mu   sync.Mutex
	kept map[string]backend.Kept
}

func (k *keeper) Keep(ctx context.Context, req backend.KeepRequest) error {
	select {
	case <-time.After(copyTime):
	case <-ctx.Done():
		return ctx.Err()
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.kept[req.Name] = backend.Kept{Worker: req.Name, Since: time.Now(), Until: req.Until}
	return nil
}

func (k *keeper) ListKept(context.Context, string) ([]backend.Kept, error) { return k.all(), nil }

func (k *keeper) RemoveKept(_ context.Context, name string) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.kept, name)
	return nil
}

func (k *keeper) OpenKept(context.Context, backend.ShellRequest) (int, error) {
	return 0, errors.ErrUnsupported
}

func (k *keeper) all() []backend.Kept {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Collect(maps.Values(k.kept))
}

// serveKeeping serves a profile of one worker that keeps failed jobs' files for an hour.
func (w *world) serveKeeping(spec profile.Spec) (*running, *keeper) {
	k := &keeper{hookRunner: hookRunner{w.host}, kept: map[string]backend.Kept{}}
	spec.KeepFailed = time.Hour
	config := w.config(linux(spec, profile.Capacity{Max: 1}))
	config.Pools[0].Backend = k
	return w.start(config), k
}

// failJob runs a job that fails, and returns its worker's name.
func (w *world) failJob() string {
	job := w.GitHub.Queue(githubtest.JobSpec{Repository: repository, Labels: []string{"linux"}, Duration: time.Second, Result: githubtest.Failed})
	pass(2 * moment)
	require.Equal(w.T, githubtest.Failed, job.State().Phase)
	return job.State().Runner
}

func TestKeepingFilesDelaysNeitherTheNextJobNorTheNewsOfTheFailure(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m, k := w.serveKeeping(profile.Spec{})
		worker := w.failJob()
		require.Len(t, w.seen(lifecycle.JobCompleted), 1)
		assert.Empty(t, w.GitHub.Runners())
		w.serves("linux", moment)

		pass(copyTime)
		require.Len(t, m.MustStatus().Kept, 1)
		assert.Equal(t, worker, m.MustStatus().Kept[0].Worker)
		w.clean()

		pass(time.Hour - copyTime)
		assert.Empty(t, k.all())
		assert.Empty(t, m.MustStatus().Kept)
	})
}

func TestAJobThatTimesOutFreesItsLeaseBeforeItsFilesAreKept(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		_, k := w.serveKeeping(profile.Spec{JobTimeout: time.Minute})
		w.busy("linux", 1)
		pass(2 * time.Minute)
		w.serves("linux", moment)
		pass(copyTime)
		assert.Len(t, k.all(), 1)
	})
}

func TestOnlySoManyJobsFilesAreKeptAtOnce(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		_, k := w.serveKeeping(profile.Spec{})
		first := w.failJob()
		for range plan.MaxKept {
			w.failJob()
		}
		assert.Len(t, w.host.Workers(), plan.MaxKept)
		warnings := w.seen(lifecycle.Warning)
		require.Len(t, warnings, 1)
		assert.Contains(t, warnings[0].Message, "are not kept: the files of 10 other jobs are being saved now")

		pass(copyTime)
		last := w.failJob()
		pass(copyTime)
		assert.Len(t, k.all(), plan.MaxKept)
		assert.NotContains(t, fmt.Sprint(k.all()), first)
		assert.Contains(t, fmt.Sprint(k.all()), last)
	})
}

func TestFilesAreNotKeptOfAJobThatItsHookRefused(t *testing.T) {
	for name, c := range map[string]struct {
		hook string
		kept int
	}{
		"refused":                       {"false", 0},
		"no hook, and the job's output": {"", 1},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				runner := w.Runner
				w.Runner = func(ctx context.Context, jit string, out io.Writer) int {
					defer fmt.Fprintln(out, "::pitcrew::job_started failed: exited with status 1")
					return runner(ctx, jit, out)
				}
				_, k := w.serveKeeping(profile.Spec{JobStarted: hook(c.hook)})
				w.failJob()
				pass(copyTime)
				assert.Len(t, k.all(), c.kept)
				w.clean()
			})
		})
	}
}

func TestRemoveLeavesNoKeptFiles(t *testing.T) {
	for name, c := range map[string]struct {
		wait            time.Duration
		staysRegistered bool
	}{
		"while they are copied":          {0, false},
		"once the worker has gone":       {copyTime, false},
		"while GitHub still has its job": {copyTime, true},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				m, k := w.serveKeeping(profile.Spec{})
				worker := w.busy("linux", 1)[0].State().Runner
				if c.staysRegistered {
					w.FailGitHub(githubtest.Fault{Status: 500}, githubtest.OpRemoveRunner)
				}
				w.host.Kill(worker, backend.Exit{Code: 137, OutOfMemory: true})
				pass(moment + c.wait)

				require.NoError(t, m.Remove(t.Context(), worker))
				assert.Empty(t, k.all())
				pass(0)
				assert.Empty(t, m.MustStatus().Kept)
			})
		})
	}
}

func TestKeepFailedGivesADestroyThatHangsNoMoreTime(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		w.serveKeeping(profile.Spec{})
		w.interceptHost(func(ctx context.Context, call backendtest.Call) error {
			if call.Method == "Destroy" {
				<-ctx.Done()
			}
			return ctx.Err()
		})
		w.serves("linux", moment)
		pass(moment)
		w.interceptHost(nil)
		pass(2 * time.Minute)
		w.clean()
	})
}
