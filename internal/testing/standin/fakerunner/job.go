package fakerunner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// outputBlock keeps a report under the simulator's limit for a request.
const outputBlock = 512 << 10

// A jobRun is the work of Runner.Worker: one job, from its message to its result.
type jobRun struct {
	job     *Job
	console *console
	client  client
	masker  *masker

	// Each context ends with the one before it. Besides, alive ends when the
	// runner is killed, uninterrupted at SIGINT, and wanted when GitHub cancels the job.
	alive, uninterrupted, wanted context.Context

	folders folders
	result  Result
	// cleanUp holds the tasks that follow the job's steps. The last runs first.
	cleanUp []task
	// env and path are the job's env, and what steps have added through GITHUB_ENV and GITHUB_PATH.
	env  map[string]string
	path []string
	// container runs the steps. Nil means that the runner's own host does.
	container *container
	// orphans are the process groups that outlived their steps.
	orphans []int
	// crash is what Runner.Worker had printed when a hook killed it. Nil means that it lives.
	crash *string
}

// A task is a step as the job's log shows it, which includes the runner's own.
type task struct {
	name string
	// always runs it after a failure or a cancellation too.
	always bool
	run    func(context.Context, *stepLog) error
}

// A stepLog is what a task leaves for GitHub.
type stepLog struct {
	bytes.Buffer
	outputs map[string]string
}

// exitError is the error of a process that ran, and failed.
type exitError int

func (s exitError) Error() string {
	return fmt.Sprintf("Process completed with exit code %d.", int(s))
}

// run returns an error if GitHub could not be told how the job went.
func (r *jobRun) run(dir string) error {
	if len(r.job.Steps) == 0 {
		return r.wait()
	}
	r.result = Succeeded
	err := r.runTasks(dir)
	if errors.Is(err, errWorkerKilled) {
		return r.reportCrash()
	}
	if err != nil {
		return err
	}
	return r.client.report(r.alive, Report{Result: r.result})
}

// wait is a job with no steps, which the simulator ends.
func (r *jobRun) wait() error {
	<-r.wanted.Done()
	if r.wasInterrupted() {
		return r.client.report(r.alive, Report{Result: Failed})
	}
	return nil
}

// wasInterrupted reports whether the runner has had a signal, and lives to say so.
func (r *jobRun) wasInterrupted() bool {
	return r.uninterrupted.Err() != nil && r.alive.Err() == nil
}

func (r *jobRun) runTasks(dir string) error {
	defer r.folders.removeTemporary()
	defer r.killOrphans()
	setUp := task{name: "Set up job", run: func(ctx context.Context, log *stepLog) error { return r.setUp(ctx, dir, log) }}
	trace := r.console.worker("JobRunner")
	trace.info("Initialize job. Getting all job steps.")
	step, output := r.attempt(r.wanted, setUp)
	r.traceSetUp(step.Result)
	if err := r.report(step, output); err != nil {
		return err
	}
	if r.result != Succeeded {
		return nil
	}
	tasks := r.plan()
	trace.info("Total job steps: %d.", len(tasks))
	trace.info("Run all job steps.")
	for _, t := range tasks {
		if err := r.process(t); err != nil {
			return err
		}
	}
	for _, t := range slices.Backward(r.cleanUp) {
		if err := r.process(t); err != nil {
			return err
		}
	}
	trace.info("Finalize job.")
	step, output = r.attempt(r.alive, task{name: "Complete job", run: func(_ context.Context, log *stepLog) error {
		fmt.Fprintln(log, "Cleaning up orphan processes")
		r.killOrphans()
		return nil
	}})
	trace.info("Job result after all job steps finish: %s", r.result.title())
	return r.report(step, output)
}

// plan returns the tasks up to the job's last step. They add their own clean-up as they run.
func (r *jobRun) plan() []task {
	var tasks []task
	if script := hookScript("ACTIONS_RUNNER_HOOK_JOB_STARTED"); script != "" {
		tasks = append(tasks, r.hook("Set up runner", script))
	}
	if script := hookScript("ACTIONS_RUNNER_HOOK_JOB_COMPLETED"); script != "" {
		r.cleanUp = append(r.cleanUp, r.hook("Complete runner", script))
	}
	if r.job.Container != nil || len(r.job.Services) > 0 {
		tasks = append(tasks, task{name: "Initialize containers", run: r.startContainers})
	}
	for _, step := range r.job.Steps {
		tasks = append(tasks, r.step(step))
	}
	return tasks
}

// process runs a task or skips it, and reports it.
func (r *jobRun) process(t task) error {
	trace := r.console.worker("StepsRunner")
	trace.info("Processing step: DisplayName='%s'", r.masker.mask(t.name))
	ctx := r.wanted
	if t.always {
		ctx = r.uninterrupted
	}
	r.noteCancellation()
	if ctx.Err() != nil || (r.result != Succeeded && !t.always) {
		trace.info("Skipping step due to condition evaluation.")
		r.traceJobState(Skipped)
		return r.report(StepResult{Name: t.name, Result: Skipped}, "")
	}
	trace.info("Starting the step.")
	step, output := r.attempt(ctx, t)
	if r.crash != nil {
		return errWorkerKilled
	}
	trace.info("Step result: %s", tracedResult(step.Result))
	r.traceJobState(step.Result)
	return r.report(step, output)
}

// attempt runs a task, and counts its result towards the job's.
func (r *jobRun) attempt(ctx context.Context, t task) (step StepResult, output string) {
	var log stepLog
	started := time.Now()
	err := t.run(ctx, &log)
	step = StepResult{Name: t.name, Result: Succeeded, Duration: time.Since(started), Outputs: log.outputs}
	trace := r.console.worker("StepsRunner")
	switch {
	case ctx.Err() != nil:
		step.Result = Canceled
		if r.uninterrupted.Err() != nil {
			fmt.Fprintln(&log, "##[error]The runner has received a shutdown signal.")
		}
		fmt.Fprintln(&log, "##[error]The operation was canceled.")
		trace.exception("Caught cancellation exception from step: System.OperationCanceledException: The operation was canceled.")
	case err != nil:
		step.Result = Failed
		r.result = Failed
		fmt.Fprintf(&log, "##[error]%v\n", err)
		if !errors.As(err, new(exitError)) {
			trace.exception("Caught exception from step: System.InvalidOperationException: " + r.masker.mask(err.Error()))
		}
	}
	r.noteCancellation()
	return step, r.masker.maskOutput(log.String())
}

// noteCancellation fails a job whose runner is shutting down, as the real runner does.
func (r *jobRun) noteCancellation() {
	switch {
	case r.uninterrupted.Err() != nil:
		r.result = Failed
	case r.wanted.Err() != nil:
		r.result = Canceled
	}
}

func (r *jobRun) report(step StepResult, output string) error {
	for block := range slices.Chunk([]byte(output), outputBlock) {
		if err := r.client.report(r.alive, Report{Output: block}); err != nil {
			return err
		}
	}
	return r.client.report(r.alive, Report{Step: &step})
}
