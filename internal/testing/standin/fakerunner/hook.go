package fakerunner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A real hook's parent is Runner.Worker, which it may stop or kill. Here the job runs in the
// listener's process, so this shell stands for Runner.Worker while a hook runs: the job goes
// on only if it lives to print its last line.
const (
	workerShell = `trap : INT TERM; (exec "$@" 2>&1); status=$?; echo ` + workerAlive + ` >&2; exit $status`
	workerAlive = "Runner.Worker-is-alive"
)

// errWorkerKilled ends a job at once: no later step runs, whatever its condition.
var errWorkerKilled = errors.New("the job's process was killed")

// hookScript returns the hook that a variable names. A test that itself runs in a
// job inherits the hooks of that job's real runner, and must not run them.
func hookScript(variable string) string {
	if isSet("GITHUB_ACTIONS") {
		return ""
	}
	return os.Getenv(variable)
}

// hook runs a script of the runner's operator, never in the job's container, and without the job's env.
func (r *jobRun) hook(name, script string) task {
	return task{name: name, always: true, run: func(ctx context.Context, log *stepLog) error {
		args, err := r.hookArgs(script)
		if err != nil {
			return err
		}
		var printed strings.Builder
		args = append([]string{"/bin/sh", "-c", workerShell, "Runner.Worker"}, args...)
		err = r.execute(ctx, command{args: args, withoutJobEnv: true, stderr: &printed}, log)
		if errors.As(err, new(exitError)) && ctx.Err() == nil && !strings.Contains(printed.String(), workerAlive) {
			r.crash = new(strings.TrimSpace(printed.String()))
		}
		return err
	}}
}

func (r *jobRun) hookArgs(script string) ([]string, error) {
	if !exists(script) {
		return nil, fmt.Errorf("the hook %s does not exist", script)
	}
	// The real runner does not quote the path.
	words := strings.Fields(script)
	switch filepath.Ext(script) {
	case ".sh":
		return append([]string{hostShell(), "-e"}, words...), nil
	case ".js":
		return append([]string{r.folders.node("node20")}, words...), nil
	}
	return nil, fmt.Errorf("the hook %s must end in .sh or .js", script)
}

// reportCrash is what the listener does about a Runner.Worker that was killed: it fails the job.
func (r *jobRun) reportCrash() error {
	trace := r.console.listener("JobDispatcher")
	trace.info("Worker finished for job %s. Code: %d", r.job.ID, ExitKilled)
	if *r.crash != "" {
		trace.print("ERR ", "Unhandled exception happened in worker:\n"+*r.crash)
	}
	return r.client.report(r.alive, Report{Result: Failed})
}
