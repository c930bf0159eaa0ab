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

func oneJob() act {
	a := acts()[0]
	a.script = []cue{{runsOn: "small", name: "lint", takes: time.Millisecond}}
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
			story := out.String()
			t.Log(story)
			require.NoError(t, err)

			assert.Contains(t, story, noun)
			assert.Contains(t, story, "26 succeeded, 1 failed\n")
			assert.Contains(t, story, "27 distinct, for 27 jobs that ran\n")
			assert.Contains(t, story, "0 workers, 0 registrations\n")
			assert.Regexp(t, `wait of build +9 jobs +median .*\n +wait of lint +1 job +median `, story)
			for _, tier := range []string{"hot", "stopped", "cold"} {
				assert.Regexp(t, tier+` +running +test +on \S+ \(`+tier+`\)\n(?s:.*)wait of `+tier+` +1 job `, story)
			}
			assert.Regexp(t, `(?s)manager is gone.*queued +docs.*a new manager.*running +docs`, story)
			assert.Regexp(t, `small +adopted `, story)
			assert.NotRegexp(t, `lint +withheld`, story)
			assert.NotRegexp(t, "warning|failing", story)
			for _, a := range acts() {
				assert.Contains(t, story, a.title)
				for _, c := range a.script {
					for _, job := range c.jobs() {
						assert.Regexp(t, c.runsOn+" +running +"+regexp.QuoteMeta(job.Name), story)
					}
				}
			}
		})
	}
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

	var story strings.Builder
	for lines := bufio.NewScanner(out); lines.Scan(); {
		fmt.Fprintln(&story, lines.Text())
		if strings.Contains(lines.Text(), "running    lint") {
			// A terminal signals the whole group.
			require.NoError(t, syscall.Kill(-demo.Process.Pid, syscall.SIGINT))
		}
	}
	t.Log(story.String())
	require.NoError(t, demo.Wait())
	assert.Regexp(t, `(?s)Interrupted.*jobs +1 succeeded.*0 workers, 0 registrations`, story.String())
	assert.NotContains(t, story.String(), acts()[1].title)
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
			burst.script[0].matrix, burst.script[0].takes = 20, 100*time.Millisecond
			out := &cutter{at: at, cut: cut}
			require.NoError(t, perform(ctx, Options{Out: out}, []act{burst}), out)
			assert.Regexp(t, `(?s)jobs +(none|[^\n]*canceled)\n.*0 workers, 0 registrations`, out.String())
		})
	}
}

func TestStoppingWhileThereIsNoManagerLeavesNothing(t *testing.T) {
	ctx, cut := context.WithCancel(t.Context())
	defer cut()
	out := &cutter{at: "the manager is gone", cut: cut}
	require.NoError(t, perform(ctx, Options{Out: out}, acts()[4:]), out)
	assert.Regexp(t, `(?s)Interrupted.*jobs +2 succeeded.*0 workers, 0 registrations`, out.String())
}

func TestALostJobAndAStrayRegistrationAreFaults(t *testing.T) {
	var out strings.Builder
	s, err := newStage(t.Context(), Options{}, newNarrator(&out))
	require.NoError(t, err)
	defer func() { assert.NoError(t, s.close(t.Context())) }()
	s.github.InterceptRunners(func(githubtest.Runner) githubtest.RunnerFault { return githubtest.CrashInJob })
	s.github.AddForeignRunner(repository, "stray")

	require.NoError(t, s.play(t.Context(), oneJob()))
	sum, err := s.summarize(t.Context())
	require.NoError(t, err)
	require.EqualError(t, sum.faults(), "the demo lost 1 job\nthe manager left 1 registration behind")
	assert.Regexp(t, `removed .*signal`, out.String())
}

func TestClosingRemovesImagesAndStrayContainers(t *testing.T) {
	api := standintest.Engine(t)
	s, err := newStage(t.Context(), Options{Backend: "docker"}, newNarrator(t.Output()))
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

	played := s.play(t.Context(), detached)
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
