package demo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/standin/standintest"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// TestMain gives this binary the two commands that the demo has in pitcrew.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case runnerCommand:
		os.Exit(Runner(context.Background()))
	case "demo":
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
		err := Run(ctx, Options{Out: os.Stdout})
		stop()
		if err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
	default:
		m.Run()
	}
}

// useTempDir has the test fail if anything is left among the temporary files.
func useTempDir(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	t.Cleanup(func() {
		left, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Empty(t, left)
	})
}

func oneJob() scenario {
	a := scenarios()[0]
	a.batches = []batch{{runsOn: "small", name: "lint", duration: time.Millisecond}}
	return a
}

func TestEveryJobRunsOnAWorkerOfItsOwn(t *testing.T) {
	for kind, noun := range map[string]string{"": "a child process", "docker": "a Docker container"} {
		t.Run(noun, func(t *testing.T) {
			if kind == "docker" {
				standintest.Engine(t)
			}
			useTempDir(t)
			var out strings.Builder
			err := Run(t.Context(), Options{Backend: kind, Out: &out})
			output := out.String()
			t.Log(output)
			require.NoError(t, err)

			assert.Contains(t, output, noun)
			assert.Contains(t, output, "28 succeeded, 1 failed\n")
			assert.Contains(t, output, "29 distinct, for 29 jobs that ran\n")
			assert.Contains(t, output, "0 workers, 0 registrations\n")
			assert.Regexp(t, `wait of build +9 jobs +median .*\n +wait of lint +1 job +median `, output)
			for _, tier := range []string{"hot", "stopped", "cold"} {
				assert.Regexp(t, tier+` +running +test +on \S+ \(`+tier+`\)\n(?s:.*)wait of `+tier+` +1 job `, output)
			}
			assert.Regexp(t, `(?s)manager is gone.*queued +docs.*a new manager.*running +docs`, output)
			assert.Regexp(t, `small +adopted `, output)
			assert.NotRegexp(t, `lint +withheld`, output)
			assert.NotRegexp(t, "warning|failing", output)
			for _, a := range scenarios() {
				assert.Contains(t, output, a.title)
				for _, c := range a.batches {
					for _, job := range c.jobs() {
						assert.Regexp(t, c.runsOn+" +running +"+regexp.QuoteMeta(job.Name), output)
					}
				}
			}
		})
	}
}

func TestTheSecondRunGetsItsCacheFromTheMirror(t *testing.T) {
	useTempDir(t)
	var out strings.Builder
	env, err := newEnvironment(t.Context(), Options{}, newPrinter(&out))
	require.NoError(t, err)
	require.NoError(t, env.runScenario(t.Context(), scenarios()[4]))
	assert.EqualValues(t, 1, env.github.Traffic().BlobDownloads)
	for i, want := range []lifecycle.MirrorUse{{Misses: 1, MissBytes: cacheSize}, {Hits: 1, HitBytes: cacheSize}} {
		assert.EventuallyWithT(t, func(c *assert.CollectT) {
			use, err := env.history.MirrorUse(t.Context(), env.jobs[i].State().Runner)
			require.NoError(c, err)
			assert.Equal(c, want, use)
		}, stepTimeout, 20*time.Millisecond)
	}
	require.NoError(t, env.close(t.Context()))
	assert.Regexp(t, `(?s)restored +first run +16MiB in \S+ from GitHub .*restored +second run +16MiB in \S+ from the mirror\n`, out.String())
}

func TestStoppingDuringARestoreLetsItFinish(t *testing.T) {
	useTempDir(t)
	ctx, cut := context.WithCancel(t.Context())
	defer cut()
	out := &cutter{at: "running    first run", cut: cut}
	require.NoError(t, runScenarios(ctx, Options{Out: out}, scenarios()[4:]), out)
	assert.Regexp(t, `(?s)restored +first run.*jobs +1 succeeded\n.*0 workers, 0 registrations`, out.String())
}

func TestCtrlCLetsTheRunningJobFinish(t *testing.T) {
	useTempDir(t)
	self, err := os.Executable()
	require.NoError(t, err)
	demo := exec.CommandContext(t.Context(), self, "demo")
	demo.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	out, err := demo.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, demo.Start())

	var output strings.Builder
	for lines := bufio.NewScanner(out); lines.Scan(); {
		fmt.Fprintln(&output, lines.Text())
		if strings.Contains(lines.Text(), "running    lint") {
			// A terminal signals the whole group.
			require.NoError(t, syscall.Kill(-demo.Process.Pid, syscall.SIGINT))
		}
	}
	t.Log(output.String())
	require.NoError(t, demo.Wait())
	assert.Regexp(t, `(?s)Interrupted.*jobs +1 succeeded.*0 workers, 0 registrations`, output.String())
	assert.NotContains(t, output.String(), scenarios()[1].title)
}

// A cutter ends a context at the first line that holds its text.
type cutter struct {
	strings.Builder
	at  string
	cut context.CancelFunc
}

func (c *cutter) Write(p []byte) (int, error) {
	if strings.Contains(string(p), c.at) {
		c.cut()
	}
	return c.Builder.Write(p)
}

func TestStoppingAtAnyPointLeavesNothing(t *testing.T) {
	for _, at := range []string{"A real manager", "runs-on", "queued", "running", "destroyed"} {
		t.Run(at, func(t *testing.T) {
			useTempDir(t)
			ctx, cut := context.WithCancel(t.Context())
			defer cut()
			burst := oneJob()
			burst.batches[0].matrix, burst.batches[0].duration = 20, 100*time.Millisecond
			out := &cutter{at: at, cut: cut}
			require.NoError(t, runScenarios(ctx, Options{Out: out}, []scenario{burst}), out)
			assert.Regexp(t, `(?s)jobs +(none|[^\n]*canceled)\n.*0 workers, 0 registrations`, out.String())
		})
	}
}

func TestStoppingWhileThereIsNoManagerLeavesNothing(t *testing.T) {
	ctx, cut := context.WithCancel(t.Context())
	defer cut()
	out := &cutter{at: "the manager is gone", cut: cut}
	require.NoError(t, runScenarios(ctx, Options{Out: out}, scenarios()[5:]), out)
	assert.Regexp(t, `(?s)Interrupted.*jobs +2 succeeded.*0 workers, 0 registrations`, out.String())
}

func TestALostJobAndAStrayRegistrationAreFaults(t *testing.T) {
	var out strings.Builder
	s, err := newEnvironment(t.Context(), Options{}, newPrinter(&out))
	require.NoError(t, err)
	defer func() { assert.NoError(t, s.close(t.Context())) }()
	s.github.InterceptRunners(func(githubtest.Runner) githubtest.RunnerFault { return githubtest.CrashInJob })
	s.github.AddForeignRunner(repository, "stray")

	require.NoError(t, s.runScenario(t.Context(), oneJob()))
	sum, err := s.summarize(t.Context())
	require.NoError(t, err)
	require.EqualError(t, sum.faults(), "the demo lost 1 job\nthe manager left 1 registration behind")
	assert.Regexp(t, `removed .*signal`, out.String())
}

func TestClosingRemovesImagesAndStrayContainers(t *testing.T) {
	api := standintest.Engine(t)
	s, err := newEnvironment(t.Context(), Options{Backend: "docker"}, newPrinter(t.Output()))
	require.NoError(t, err)
	detached := oneJob()
	detached.config.Shutdown = pitcrew.Detach
	s.github.InterceptRunners(func(githubtest.Runner) githubtest.RunnerFault { return githubtest.HangAfterJob })
	ours := filters.NewArgs(filters.Arg("label", "pitcrew.standin="+s.workers.image))
	onEngine := func() (containers, images int) {
		cs, err := api.ContainerList(t.Context(), container.ListOptions{All: true, Filters: ours})
		require.NoError(t, err)
		is, err := api.ImageList(t.Context(), image.ListOptions{All: true, Filters: ours})
		require.NoError(t, err)
		return len(cs), len(is)
	}

	played := s.runScenario(t.Context(), detached)
	sum, summed := s.summarize(t.Context())
	containers, images := onEngine()
	require.NoError(t, errors.Join(played, summed, s.close(t.Context())))

	require.EqualError(t, sum.faults(), "the manager left 1 worker behind")
	assert.Equal(t, 1, containers)
	assert.Positive(t, images)
	containers, images = onEngine()
	assert.Zero(t, containers)
	assert.Zero(t, images)
}

func TestABackendThatCannotBeHadNamesTheWayOut(t *testing.T) {
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(t.TempDir(), "absent.sock"))
	useTempDir(t)
	require.EqualError(t, Run(t.Context(), Options{Backend: "tart"}), `the demo has no backend "tart": use "process" or "docker"`)
	require.ErrorContains(t, Run(t.Context(), Options{Backend: "docker"}), `the "process" backend needs no Docker`)
}

func TestARunnerWithNoConfigIsAUsageError(t *testing.T) {
	t.Setenv(jitVariable, "")
	assert.Equal(t, 2, Runner(t.Context()))
}
