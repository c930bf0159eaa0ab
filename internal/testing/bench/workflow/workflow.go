package workflow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/docker/docker/api/types/versions"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/debiantest"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest/dockerd"
	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	listenerPackage = "github.com/pitcrew/pitcrew/internal/testing/standin/listener"
	oldestEngine    = "26"

	// statusEvery is long because each look starts a process, on the CPUs that are being measured.
	statusEvery = 500 * time.Millisecond
)

// A bench is all that the workflow runs on.
type bench struct {
	report  report
	tools   toolkit
	repo    *repository
	server  *server
	manager *manager
}

// Options are what each benchmark of this package takes.
type Options struct {
	// Binary is the pitcrew command.
	Binary string
	// Runs is how many times each figure is measured, for its median.
	Runs int
	Out  io.Writer
}

// A setup describes a bench.
type setup struct {
	Options

	link      link // to GitHub
	timeLimit time.Duration
}

// Run runs the workflow once. It prints each step's time as it ends, and fails unless all passed.
func Run(ctx context.Context, opts Options) error {
	return withBench(ctx, setup{Options: opts, timeLimit: 25 * time.Minute}, func(ctx context.Context, b *bench) error {
		return b.withManager(func() error { return b.runJobs(ctx) })
	})
}

// withBench does some work on a new bench, whose manager has a config and has not started.
func withBench(ctx context.Context, s setup, work func(context.Context, *bench) error) (err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, s.timeLimit, fmt.Errorf("the workflow took more than %v", s.timeLimit))
	defer cancel()
	dir, err := os.MkdirTemp("", "workflow")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	b := &bench{report: report{s.Out}}
	var listener []byte
	b.tools, listener, err = prepareRunner(ctx, dir)
	if err != nil {
		return err
	}
	b.repo, err = newRepository(ctx, filepath.Join(dir, "git"))
	if err != nil {
		return err
	}
	engine, err := startEngine(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	if err := b.describe(ctx, engine); err != nil {
		return err
	}
	b.server, err = startServer(ctx, engine, b.repo, s.link)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.server.close()) }()
	for _, image := range images(b.tools, listener, b.server.certificate) {
		if err := image.push(ctx, b.server.registry); err != nil {
			return err
		}
	}
	if err := b.tools.publish(b.server.github); err != nil {
		return err
	}
	b.manager = &manager{engine: engine, binary: s.Binary, dir: dir, token: b.server.github.Token()}
	if err := b.manager.init(b.server.certificate); err != nil {
		return err
	}

	endWatch := watchPrivilege(context.WithoutCancel(ctx), engine.API)
	err = work(ctx, b)
	containers, privilegeErr := endWatch()
	if err != nil || privilegeErr != nil {
		return errors.Join(err, privilegeErr)
	}
	fmt.Fprintf(s.Out, "\nAll steps passed. The engine ran %d containers, and none was privileged.\n", containers)
	return nil
}

// prepareRunner builds the stand-in listener, and chooses what surrounds it.
func prepareRunner(ctx context.Context, dir string) (tools toolkit, listener []byte, err error) {
	if checkouts := os.Getenv(CheckoutsVariable); checkouts != "" {
		tools, err = officialToolkit(checkouts)
	} else {
		tools, err = ownToolkit(ctx)
	}
	if err != nil {
		return toolkit{}, nil, err
	}
	file := filepath.Join(dir, "listener")
	build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags=-s", "-o", file, listenerPackage)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if _, err := output(build); err != nil {
		return toolkit{}, nil, err
	}
	listener, err = os.ReadFile(file)
	return tools, listener, err
}

func startEngine(ctx context.Context) (*dockerd.Engine, error) {
	root, err := debiantest.Find(debiantest.Engine)
	if err != nil {
		return nil, err
	}
	return dockerd.New(ctx, dockerd.Options{Root: root, ContainerdStore: true, Bridge: true, OnDisk: true})
}

// describe says what the times are measured on, and refuses an old engine.
func (b *bench) describe(ctx context.Context, engine *dockerd.Engine) error {
	info, err := engine.API.Info(ctx)
	if err != nil {
		return err
	}
	if versions.LessThan(info.ServerVersion, oldestEngine) {
		return fmt.Errorf("the engine is Docker %s, and the workflow needs %s or later: run .ci/debian with a newer suite", info.ServerVersion, oldestEngine)
	}
	b.report.heading(info, b.tools.name)
	return nil
}

// withManager does some work while `pitcrew run` runs, and prints its log after a failure.
func (b *bench) withManager(work func() error) error {
	if err := b.manager.start(); err != nil {
		return err
	}
	err := work()
	err = errors.Join(err, b.manager.stop())
	if err != nil {
		b.report.output("pitcrew's log", b.manager.log())
	}
	return err
}

func (b *bench) runJobs(ctx context.Context) error {
	b.report.columns()
	launched := time.Now()
	if err := b.awaitPool(ctx, hasImages); err != nil {
		return err
	}
	b.report.row("", "First pull and build", time.Since(launched), "")
	for _, spec := range jobs(b.tools, b.repo, goCacheKey) {
		if err := b.runJob(ctx, spec); err != nil {
			return err
		}
	}
	return checkUploads(b.server.github, goCacheKey, b.repo.payload)
}

// runJob reports a job's steps as they end, and fails unless it succeeds.
func (b *bench) runJob(ctx context.Context, spec githubtest.JobSpec) error {
	job := b.server.github.Queue(spec)
	defer job.Cancel()
	if err := b.awaitStart(ctx, job); err != nil {
		return err
	}
	state := job.State()
	b.report.row(spec.Name, waitStep, waitOf(state), "")

	reported := 0
	for {
		state = job.State()
		for _, step := range job.Steps()[reported:] {
			b.report.step(spec.Name, step)
			reported++
		}
		if !state.FinishedAt.IsZero() {
			break
		}
		if !timing.Sleep(ctx, statusEvery) {
			return context.Cause(ctx)
		}
	}
	b.report.row(spec.Name, "All steps", state.FinishedAt.Sub(state.StartedAt), state.Phase)
	if state.Phase == githubtest.Failed {
		b.report.services(job.Steps())
	}
	return verdict(spec, state.Phase, job.Steps())
}

func (b *bench) awaitStart(ctx context.Context, job *githubtest.Job) error {
	for timing.Sleep(ctx, statusEvery) {
		state := job.State()
		if !state.StartedAt.IsZero() {
			return nil
		}
		if !state.FinishedAt.IsZero() {
			return fmt.Errorf("a job was %s before any runner took it", state.Phase)
		}
		if _, err := b.manager.pool(); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
