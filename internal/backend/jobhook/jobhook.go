// Package jobhook runs a profile's job_started hook, in the same way on every backend.
//
// GitHub's runner starts the script that ACTIONS_RUNNER_HOOK_JOB_STARTED names before
// anything of a job's. But it sets no time limit, and after a failure it still runs the
// steps that have "if: always()". So the runner is given gate.sh, which runs the hook and
// kills the job's process, Runner.Worker, unless the hook passes. The runner's listener
// then tells GitHub that the job has failed, and exits as it does after any job.
package jobhook

import (
	_ "embed"
	"fmt"
	"math"
	"strings"

	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/internal/text/shorten"
	"github.com/pitcrew/pitcrew/profile"
)

// Variable names the script that the runner starts.
const Variable = "ACTIONS_RUNNER_HOOK_JOB_STARTED"

var (
	//go:embed install.sh
	installScript string
	//go:embed gate.sh
	gateScript string
)

// Installer returns shell text that defines the function install_job_started. A worker calls
// that last before run.sh, in the runner's folder, with a folder for the gate and the path of its own
// output. If the function fails it has said why, and the runner must not start. With no hook it does nothing.
func Installer(hook profile.Hook) string {
	if hook.Script == "" {
		return "install_job_started() { :; }\n"
	}
	seconds := int64(math.Ceil(hook.Timeout.Seconds()))
	return fmt.Sprintf("%s\ninstall_job_started() { install_gate \"$1\" \"$2\" %d %s %s; }\n",
		installScript, seconds, inert.ShellWord(gateScript), inert.ShellWord(hook.Script))
}

// The lines with which gate.sh gives its verdict.
const (
	passedLine   = "::pitcrew::job_started passed"
	failedPrefix = "::pitcrew::job_started failed: "
)

// maxReason is in bytes.
const maxReason = 400

// A Verdict is how a worker's hook ended. The zero value means that it has not.
type Verdict struct {
	ended bool
	// Problem says why no step ran. It is empty unless the hook failed.
	Problem string
}

// Read takes in the next line of a worker's output. Only the first verdict counts, as a job that was let in could print another.
func (v *Verdict) Read(line string) {
	if v.ended {
		return
	}
	reason, failed := strings.CutPrefix(line, failedPrefix)
	v.ended = failed || line == passedLine
	if !failed {
		return
	}
	v.Problem = "no step ran, because the job_started hook " + shorten.To(maxReason, reason)
}
