package githubtest

import (
	"context"
	"io"
	"net/http"

	"github.com/pitcrew/pitcrew/internal/testing/standin/fakerunner"
)

// RunRunner stands in for the runner's run.sh. It connects to the [Server]
// that issued jitConfig, takes one job, and writes the real runner's lines to
// out. A nil client means [http.DefaultClient]; a client's Timeout is ignored.
//
// It returns 7 if it is refused as outdated, 137 under [CrashInJob], 143 if ctx
// ends, and otherwise 0, even when it ran no job. If ctx ends or the
// connection drops under a job, the job is [Lost]. It retries a server that it
// cannot reach every 30 seconds.
//
// A job's steps run as child processes in a temporary folder, with this
// process's environment, and actions use the node on PATH. Their output goes to
// [Job.Steps], never to out. A job with no steps touches no file and runs no hook.
//
// Like the real runner, it adds its trace to out if
// ACTIONS_RUNNER_PRINT_LOG_TO_STDOUT is 1, and runs the scripts that
// ACTIONS_RUNNER_HOOK_JOB_STARTED and ACTIONS_RUNNER_HOOK_JOB_COMPLETED name.
// A hook gets none of the job's Env. One that kills its parent fails the job, and no more steps run.
// It runs no hook if GITHUB_ACTIONS is true, as those are then a real runner's.
// It takes an action from the folder ACTIONS_RUNNER_ACTION_ARCHIVE_CACHE, if
// that has OWNER_NAME/SHA.tar.gz, and fails the job if that file is damaged.
func RunRunner(ctx context.Context, client *http.Client, jitConfig string, out io.Writer) (exitCode int) {
	switch code := fakerunner.Listen(ctx, jitConfig, fakerunner.Options{Client: client, Out: out}); code {
	case fakerunner.ExitOutdated, fakerunner.ExitKilled, fakerunner.ExitStopped:
		return code
	default:
		return 0
	}
}
