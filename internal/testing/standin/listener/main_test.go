package main

import (
	"bytes"
	"context"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/profile"
)

// realScripts names a folder with the real runner's run.sh, run-helper.sh.template and safe_sleep.sh.
const realScripts = "PITCREW_RUNNER_SCRIPTS"

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "Runner.Listener" {
		main()
	}
	m.Run()
}

// A rig is a runner's folder, and a GitHub on loopback with one scale set.
type rig struct {
	*testing.T
	*githubtest.Server
	dir string
	set github.Listener
	out bytes.Buffer
}

// underEachScript runs a test under our run.sh and under the real one, which must agree.
func underEachScript(t *testing.T, test func(*rig)) {
	t.Run("ours", func(t *testing.T) { test(newRig(t, ".", "run.sh")) })
	t.Run("real", func(t *testing.T) {
		from := os.Getenv(realScripts)
		if from == "" {
			t.Skip("skipped: " + realScripts + " is not set")
		}
		test(newRig(t, from, "run.sh", "run-helper.sh.template", "safe_sleep.sh"))
	})
}

func newRig(t *testing.T, from string, scripts ...string) *rig {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	r := &rig{T: t, Server: githubtest.New(githubtest.Options{}), dir: dir}
	self, err := os.Executable()
	require.NoError(t, err)
	r.install(self, "bin/Runner.Listener")
	for _, script := range scripts {
		r.install(filepath.Join(from, script), script)
	}

	server := httptest.NewServer(r.Server)
	t.Cleanup(server.Close)
	scope, err := github.NewScope(github.Options{URL: server.URL + "/acme/app", Token: profile.NewSecret(r.Token())})
	require.NoError(t, err)
	r.set = scope.Listener(github.ScaleSet{Name: "linux"})
	capacity := make(chan int, 1)
	capacity <- 1
	var listening sync.WaitGroup
	t.Cleanup(listening.Wait)
	listening.Go(func() {
		assert.NoError(t, r.set.Listen(t.Context(), github.ListenRequest{Capacity: capacity, Report: func(github.Report) {}}))
	})
	return r
}

func (r *rig) install(from, to string) {
	content, err := os.ReadFile(from)
	require.NoError(r, err)
	to = filepath.Join(r.dir, to)
	require.NoError(r, os.MkdirAll(filepath.Dir(to), 0o777))
	require.NoError(r, os.WriteFile(to, content, 0o777))
}

func (r *rig) queue(steps ...githubtest.Step) *githubtest.Job {
	return r.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"linux"}, Steps: steps})
}

// start runs run.sh as a worker does.
func (r *rig) start(env ...string) *exec.Cmd {
	registration, err := r.set.Register(r.Context(), "r1")
	require.NoError(r, err)
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	r.Cleanup(cancel)
	script := exec.CommandContext(ctx, filepath.Join(r.dir, "run.sh"))
	script.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "ACTIONS_RUNNER_INPUT_JITCONFIG=" + registration.JITConfig.Reveal(),
		"RUNNER_MANUALLY_TRAP_SIG=1", "RUNNER_ALLOW_RUNASROOT=1",
	}, env...)
	script.Stdout = &r.out
	script.Stderr = &r.out
	script.WaitDelay = time.Second
	require.NoError(r, script.Start())
	return script
}

func (r *rig) exitCode(script *exec.Cmd) int {
	_ = script.Wait() // the exit code tells
	r.Log(r.out.String())
	return script.ProcessState.ExitCode()
}

func (r *rig) await(condition func() bool) {
	require.Eventually(r, condition, time.Minute, 5*time.Millisecond)
}

func TestActionRunsOnTheRunnersOwnNodeWithoutTheJITConfig(t *testing.T) {
	underEachScript(t, func(r *rig) {
		node := filepath.Join(r.TempDir(), "node")
		require.NoError(r, os.WriteFile(node, []byte("#!/bin/sh\necho \"$0 $1 $PWD [$ACTIONS_RUNNER_INPUT_JITCONFIG]\""), 0o600))
		r.install(node, "externals/node20/bin/node")
		job := r.queue(githubtest.Step{Uses: &githubtest.Action{Name: "acme/greet@v1", Files: fstest.MapFS{"main.js": {}}, Using: "node20", Main: "main.js"}})
		assert.Zero(r, r.exitCode(r.start()))
		require.Equal(r, githubtest.Succeeded, job.State().Phase)
		want := r.dir + "/externals/node20/bin/node " + r.dir + "/_work/_actions/acme/greet/v1/main.js " + r.dir + "/_work/app/app []\n"
		assert.Equal(r, want, job.Steps()[1].Log)
	})
}

func TestSignalCancelsTheStepAndGitHubIsTold(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT} {
		underEachScript(t, func(r *rig) {
			job := r.queue(githubtest.Step{Run: "echo so far; touch started; exec sleep 600"}, githubtest.Step{Run: "true", Always: true})
			script := r.start()
			r.await(func() bool {
				_, err := os.Stat(filepath.Join(r.dir, "_work/app/app/started"))
				return err == nil
			})
			require.NoError(r, script.Process.Signal(signal))
			assert.Equal(r, 128+int(signal), r.exitCode(script))
			assert.Contains(r, r.out.String(), "Job build completed with result: Canceled")
			require.Equal(r, githubtest.Failed, job.State().Phase)
			steps := job.Steps()
			assert.Equal(r, githubtest.Canceled, steps[1].Result)
			assert.Contains(r, steps[1].Log, "so far\n##[error]The runner has received a shutdown signal.")
			assert.Equal(r, githubtest.Skipped, steps[2].Result)
			assert.Empty(r, r.Runners())
		})
	}
}

func TestSignalEndsAnIdleRunnerAndLeavesItRegistered(t *testing.T) {
	underEachScript(t, func(r *rig) {
		script := r.start()
		r.await(func() bool { return r.Runners()[0].Online })
		require.NoError(r, script.Process.Signal(syscall.SIGTERM))
		assert.Equal(r, 143, r.exitCode(script))
		assert.Contains(r, r.out.String(), "Exiting...")
		assert.Len(r, r.Runners(), 1)
	})
}

func TestScriptExitsZeroUnlessAskedToTellOfAnOutdatedRunner(t *testing.T) {
	const tell = "ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE="
	for _, tc := range []struct {
		fault githubtest.RunnerFault
		env   string
		exit  int
		line  string
	}{
		{githubtest.Outdated, tell + "1", 7, "is deprecated"},
		{githubtest.Outdated, tell, 0, "is deprecated"},
		{githubtest.Crash, tell + "1", 0, "An error occurred"},
	} {
		underEachScript(t, func(r *rig) {
			r.InterceptRunners(func(githubtest.Runner) githubtest.RunnerFault { return tc.fault })
			assert.Equal(r, tc.exit, r.exitCode(r.start(tc.env)), tc)
			assert.Contains(r, r.out.String(), tc.line)
		})
	}
}
