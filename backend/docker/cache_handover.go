package docker

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/runnerlog"
)

// chownCopies makes the runner's user the owner of every file in a worker's copies. The image, sudo or a job's
// container may have left files that belong to root.
func (e *engine) chownCopies(ctx context.Context, req backend.Request, l imageLayout, copies []mount.Mount) error {
	cmd := helperCommand{
		command: []string{"/bin/sh", "-c", `chown -hR "$@" 2>&1 && echo done`, "pitcrew", l.user()},
		user:    "0:0", capabilities: []string{"CHOWN", "DAC_OVERRIDE", "FOWNER"},
	}
	for _, c := range copies {
		cmd.addVolume(c.Source, c.VolumeOptions.Labels, false)
	}
	answer, err := e.runHelper(ctx, helperImage{req.Owner, req.Image}, cmd)
	if err == nil && answer != "done\n" {
		err = fmt.Errorf("the image's chown failed, and printed %.200q", answer)
		e.dropUnusable(ctx, copies)
	} else if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		e.dropUnusable(ctx, copies)
	}
	if err != nil {
		return e.explain("make the runner's user own the caches of "+req.Name, err)
	}
	return nil
}

// dropUnusable evicts the copies with which a worker failed to start, as the next worker would take them and fail
// too. It does nothing if the start was cancelled.
func (e *engine) dropUnusable(ctx context.Context, copies []mount.Mount) {
	if errors.Is(ctx.Err(), context.Canceled) {
		return
	}
	for _, c := range copies {
		e.caches.evict(c.Source)
	}
}

// checkCopies evicts a worker's copies if it was killed, or is about to be, while it may have been writing to
// them. No other worker gets them before this check.
func (e *engine) checkCopies(ctx context.Context, w *worker) error {
	if len(w.reserved.Copies) == 0 || w.copiesChecked.Load() {
		return nil
	}
	intact, err := e.leavesCopiesIntact(ctx, w)
	if err != nil {
		return err
	}
	if !intact {
		for name := range w.reserved.Copies {
			e.caches.evict(name)
		}
	}
	w.copiesChecked.Store(true)
	return e.removeDroppedCopies(ctx, w)
}

// leavesCopiesIntact reports whether a worker's copies are safe to use again. It fails only if the worker cannot
// be inspected. If its sidecar, files or log cannot be read, the answer is no, so that the worker can still be
// removed.
func (e *engine) leavesCopiesIntact(ctx context.Context, w *worker) (bool, error) {
	if w.beforeHooks.Load() {
		return true, nil
	}
	state, err := e.inspect(ctx, w)
	if isGone(err) {
		return !w.launched.Load(), nil
	}
	if err != nil {
		return false, err
	}
	end, err := e.endOf(ctx, w, state)
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	return err == nil && end.leavesCopiesIntact(), nil
}

// A workerEnd is how far a worker had got when it ended, or has got now that it is about to be killed.
type workerEnd struct {
	outOfMemory bool
	killed      bool
	inHook      bool
	jobStarted  bool
	jobEnded    bool
	sawBoot     bool // its log was read from the first line
}

func (end workerEnd) leavesCopiesIntact() bool {
	switch {
	case end.outOfMemory:
		return false
	case end.jobStarted: // run.sh exits with 0 after the runner has crashed
		return end.jobEnded && !end.killed
	}
	// Most workers that are killed were only waiting, and their copies are the warmest.
	return !end.killed || !end.inHook
}

func (e *engine) endOf(ctx context.Context, w *worker, state *container.State) (workerEnd, error) {
	end := workerEnd{outOfMemory: state.OOMKilled, killed: state.Running || state.ExitCode > 128}
	sidecar, err := e.sidecarOf(ctx, w)
	if err != nil {
		return end, err
	}
	if sidecar != nil {
		sidecarState, err := e.inspect(ctx, sidecar)
		if err != nil && !isGone(err) {
			return end, err
		}
		end.outOfMemory = end.outOfMemory || (err == nil && sidecarState.OOMKilled)
	}
	if err := e.readMarkers(ctx, w); err != nil {
		return end, err
	}
	if !w.launched.Load() {
		end.inHook = !w.preinstalled.Load()
		return end, nil
	}

	return e.readLogEnd(ctx, w, end)
}

// readLogEnd adds what a launched worker's log says. A log may have a hundred
// megabytes, so it reads the whole only if the last lines leave the answer open.
func (e *engine) readLogEnd(ctx context.Context, w *worker, known workerEnd) (workerEnd, error) {
	end, err := e.readLogLines(ctx, w, known, strconv.Itoa(runnerlog.TailWindow))
	if err != nil || end.sawBoot || end.jobEnded {
		return end, err
	}
	return e.readLogLines(ctx, w, known, "all")
}

func (e *engine) readLogLines(ctx context.Context, w *worker, end workerEnd, lastLines string) (workerEnd, error) {
	log, err := e.api.ContainerLogs(ctx, w.id, container.LogsOptions{ShowStdout: true, Timestamps: true, Tail: lastLines})
	if err != nil {
		return end, err
	}
	defer log.Close()
	// Only a job prints so much that the log's start is rotated away.
	end.jobStarted = true
	err = readEntries(log, true, func(line logEntry) bool {
		end.read(line)
		return true
	})
	return end, err
}

// read takes in the next line of a launched worker's log.
func (end *workerEnd) read(line logEntry) {
	_, startsJob := runnerlog.JobStarted(line.text)
	_, endsJob := runnerlog.JobCompleted(line.text)
	switch {
	case line.mark == bootedMark:
		end.sawBoot = true
		end.jobStarted = false
		end.inHook = true
	case line.mark == launchedMark:
		end.inHook = false
	case startsJob:
		end.jobStarted = true
	case endsJob:
		end.jobEnded = true
	}
}

// removeDroppedCopies removes a worker's evicted copies, unless a container still mounts them.
func (e *engine) removeDroppedCopies(ctx context.Context, w *worker) error {
	var faults []error
	for name := range w.reserved.Copies {
		if e.caches.isEvicted(name) {
			faults = append(faults, e.removeCopy(ctx, name))
		}
	}
	return errors.Join(faults...)
}
