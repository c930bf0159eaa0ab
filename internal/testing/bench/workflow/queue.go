package workflow

import (
	"context"
	"syscall"
	"time"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/lifecycle"
)

type endedJob struct {
	name  string
	state githubtest.JobState
	steps []githubtest.StepResult
}

// step returns the zero value if the job had no step of that name.
func (j endedJob) step(name string) githubtest.StepResult {
	for _, step := range j.steps {
		if step.Name == name {
			return step
		}
	}
	return githubtest.StepResult{}
}

// waitOf returns a job's time from queued to running.
func waitOf(job githubtest.JobState) time.Duration { return job.StartedAt.Sub(job.QueuedAt) }

// runAtOnce queues jobs once the earlier ones have left no work behind, and fails unless all succeed.
func (b *bench) runAtOnce(ctx context.Context, specs ...githubtest.JobSpec) ([]endedJob, error) {
	if err := b.awaitPool(ctx, isAtRest); err != nil {
		return nil, err
	}
	syscall.Sync()
	var queued []*githubtest.Job
	for _, spec := range specs {
		job := b.server.github.Queue(spec)
		defer job.Cancel()
		queued = append(queued, job)
	}
	var ended []endedJob
	for i, job := range queued {
		if err := b.awaitStart(ctx, job); err != nil {
			return nil, err
		}
		select {
		case <-job.Done():
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		result := endedJob{name: specs[i].Name, state: job.State(), steps: job.Steps()}
		if err := verdict(specs[i], result.state.Phase, result.steps); err != nil {
			b.report.failedJob(result)
			return nil, err
		}
		ended = append(ended, result)
	}
	return ended, nil
}

// awaitPool returns once the pool's status meets a condition.
func (b *bench) awaitPool(ctx context.Context, condition func(lifecycle.PoolStatus) bool) error {
	for timing.Sleep(ctx, statusEvery) {
		pool, err := b.manager.pool()
		if err != nil || condition(pool) {
			return err
		}
	}
	return context.Cause(ctx)
}

func hasImages(pool lifecycle.PoolStatus) bool { return pool.Image != "" && pool.Advertised > 0 }

// isAtRest reports whether a pool has its stopped workers, and no others.
func isAtRest(pool lifecycle.PoolStatus) bool {
	for _, w := range pool.Workers {
		if w.State != lifecycle.Stopped {
			return false
		}
	}
	return len(pool.Workers) == pool.Stopped
}
