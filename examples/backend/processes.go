package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/profile"
)

// processes is a backend with a folder for each worker. It keeps nothing in
// memory, so a later process can carry on with any worker.
type processes struct{ dir string }

const folderPrefix = "worker-"

func (p *processes) worker(name string) worker {
	return worker{filepath.Join(p.dir, folderPrefix+name)}
}

// Resolve pins an image, which is a folder, by its real path. So a new runner is
// rolled out by moving a link, and never by changing a folder in place.
func (p *processes) Resolve(_ context.Context, req backend.ResolveRequest) (backend.Resolved, error) {
	// A process can reach whatever this machine can, so the profile must accept that.
	if !slices.Contains(req.Spec.Allow, "everything") {
		return backend.Resolved{}, fmt.Errorf("%w, as they are plain processes: set `allow: everything` in the profile", backend.ErrCannotConfine)
	}
	script, err := filepath.Abs(filepath.Join(req.Spec.Image, "run.sh"))
	if err == nil {
		script, err = filepath.EvalSymlinks(script)
	}
	if err != nil {
		return backend.Resolved{}, fmt.Errorf("the image must be the folder of an unpacked runner: %w", err)
	}
	folder := filepath.Dir(script)
	return backend.Resolved{Image: folder, Fingerprint: folder, Warnings: []string{"workers are not isolated, and have no limits"}}, nil
}

func (p *processes) Prepare(ctx context.Context, req backend.Request) error {
	w := p.worker(req.Name)
	if err := w.create(req); err != nil {
		return err
	}
	if err := w.run(ctx, copyImage, req.Spec.StartTimeout, "cp", "-RP", req.Image+"/.", "."); err != nil {
		return err
	}
	return w.hook(ctx, preinstall, req.Spec.Preinstall)
}

func (p *processes) Launch(ctx context.Context, req backend.Request, jit profile.Secret) error {
	w := p.worker(req.Name)
	if err := w.hook(ctx, prerun, req.Spec.Prerun); err != nil {
		return err
	}
	return w.start(runner, []string{
		"ACTIONS_RUNNER_INPUT_JITCONFIG=" + jit.Reveal(),       // not an argument, which every user could see
		"ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE=1", // tells the manager of an outdated runner
	}, "./run.sh")
}

func (p *processes) Wait(ctx context.Context, name string) (backend.Exit, error) {
	w := p.worker(name)
	err := poll(ctx, func() (bool, error) {
		phase, err := w.phase()
		return phase == backend.Exited, err
	})
	if err != nil {
		return backend.Exit{}, notFound(err)
	}
	code, _ := w.status(runner)
	return backend.Exit{Code: code}, nil
}

func (p *processes) Output(ctx context.Context, req backend.OutputRequest) iter.Seq2[backend.Line, error] {
	return func(yield func(backend.Line, error) bool) {
		if err := p.worker(req.Name).follow(ctx, req.After, func(line backend.Line) bool { return yield(line, nil) }); err != nil {
			yield(backend.Line{}, notFound(err))
		}
	}
}

func (p *processes) List(_ context.Context, owner string) ([]backend.Worker, error) {
	folders, err := os.ReadDir(p.dir)
	if err != nil {
		return nil, unlessGone(err)
	}
	var workers []backend.Worker
	for _, folder := range folders {
		name, ok := strings.CutPrefix(folder.Name(), folderPrefix)
		if !ok {
			continue
		}
		w := p.worker(name)
		record, err := w.record()
		if unlessGone(err) != nil {
			return nil, err
		}
		if record.Owner != owner {
			continue
		}
		phase, err := w.phase()
		if errors.Is(err, fs.ErrNotExist) {
			phase = backend.Exited // half destroyed: listing it has the manager finish that
		} else if err != nil {
			return nil, err
		}
		workers = append(workers, backend.Worker{Name: name, Phase: phase, Created: record.Created, Metadata: record.Metadata})
	}
	return workers, nil
}

func (p *processes) Destroy(ctx context.Context, name string) error {
	w := p.worker(name)
	if err := w.kill(ctx); err != nil {
		return err
	}
	// The record goes last, so that a removal that fails is still listed.
	if err := os.RemoveAll(w.path(homeFolder)); err != nil {
		return err
	}
	return os.RemoveAll(w.dir)
}

func notFound(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return backend.ErrNotFound
	}
	return err
}

func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
