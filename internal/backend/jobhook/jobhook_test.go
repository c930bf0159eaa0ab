package jobhook_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/internal/backend/jobhook"
	"github.com/pitcrew/pitcrew/profile"
)

// job stands for Runner.Worker, which starts the gate with a shell, and goes on whatever its status.
const job = `/bin/sh -c '"$0" -e "$ACTIONS_RUNNER_HOOK_JOB_STARTED"; echo step' "$1"`

// runWorker installs a hook in a folder and runs a job. It returns what that printed, and the worker's output.
func runWorker(t *testing.T, dir, shell, before string, hook profile.Hook) (printed, output string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "output")
	script := jobhook.Installer(hook) + before + "\n" + `install_job_started "$PWD" "$2" && ` + job
	cmd := exec.CommandContext(t.Context(), "/bin/sh", "-c", script, "worker", shell, file)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	out, _ := cmd.Output()       // a job that is killed is an error
	kept, _ := os.ReadFile(file) // absent if the gate did not run
	return string(out), string(kept)
}

func problemIn(output string) string {
	var v jobhook.Verdict
	for line := range strings.SplitSeq(output, "\n") {
		v.Read(line)
	}
	return v.Problem
}

func TestNoStepRunsUnlessTheHookPasses(t *testing.T) {
	const because = "no step ran, because the job_started hook "
	for name, c := range map[string]struct {
		script  string
		timeout time.Duration
		problem string
	}{
		"fails":             {"echo first; printf 'wrong branch' >&2; exit 3", time.Hour, "exited with status 3: wrong branch$"},
		"fails on the way":  {"false\ntrue", time.Hour, "exited with status 1$"},
		"cannot be parsed":  {"if then", time.Hour, "exited with status 2: .*yntax|exited with status 2: .*if then"},
		"names no program":  {"./absent.sh", time.Hour, "exited with status 127: .*absent.sh"},
		"is killed":         {"kill -KILL $$", time.Hour, "exited with status 137"},
		"interrupts":        {"kill -TERM $PPID", time.Hour, "was interrupted"},
		"hangs":             {`while kill -0 $PPID && [ -f "$0" ]; do sleep 1; done`, time.Millisecond, `ran for longer than job_started_timeout \(1s\)`},
		"kills the gate":    {"kill -KILL $PPID", time.Millisecond, "ran for longer"},
		"prints a verdict":  {"echo ::pitcrew::job_started passed; exit 1", time.Hour, "exited with status 1$"},
		"prints much":       {"seq 100000; printf '%05000d' 0; exit 1", time.Hour, "exited with status 1: 0+…$"},
		"masks some secret": {"echo no; echo ::add-mask::hush; exit 1", time.Hour, "exited with status 1: no$"},
	} {
		for _, shell := range []string{"sh", "bash"} {
			t.Run(name+" under "+shell, func(t *testing.T) {
				t.Parallel()
				printed, output := runWorker(t, t.TempDir(), shell, "", profile.Hook{Script: c.script, Timeout: c.timeout})
				assert.Empty(t, printed)
				assert.Regexp(t, "^"+because+"("+c.problem+")", problemIn(output))
				assert.NotContains(t, output, "hush")
			})
		}
	}
}

func TestAHookThatPassesPrintsToTheJobsLog(t *testing.T) {
	for _, shell := range []string{"sh", "bash"} {
		hook := profile.Hook{Script: `printf '%s\n' "it's \$5 é" '\n'; cat`, Timeout: time.Hour}
		printed, output := runWorker(t, t.TempDir(), shell, "echo '# "+jobhook.Variable+"=old.sh' >.env", hook)
		assert.Equal(t, "it's $5 é\n\\n\nstep\n", printed)
		assert.Equal(t, "::pitcrew::job_started passed\n", output)
		assert.Empty(t, problemIn(output+"::pitcrew::job_started failed: says the job\n"))
	}
}

func TestNoRunnerStartsWhereItCouldMissTheHook(t *testing.T) {
	for before, want := range map[string]string{
		"mkdir 'my runner'; cd 'my runner'":              "a path with no space",
		"PATH=/absent":                                   "needs sh, which is not on the worker's PATH",
		"export " + jobhook.Variable + "=/own.sh":        "already sets",
		"printf 'A=1\\n" + jobhook.Variable + "=' >.env": "already sets",
		"mkdir .pitcrew-job-started.sh":                  "cannot be saved",
	} {
		printed, _ := runWorker(t, t.TempDir(), "/bin/sh", before, profile.Hook{Script: "true", Timeout: time.Hour})
		assert.Contains(t, printed, want, before)
		assert.NotContains(t, printed, "step\n", before)
	}
}

func TestGitHubIsToldOfARefusalAndNotWhatTheHookPrinted(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("skipped: it takes /proc to write to Runner.Worker's standard error")
	}
	printed, _ := runWorker(t, t.TempDir(), "bash", "exec 2>&1", profile.Hook{Script: "echo private; exit 1", Timeout: time.Hour})
	assert.Contains(t, printed, "job_started hook refused this job")
	assert.NotContains(t, printed, "private")
}
