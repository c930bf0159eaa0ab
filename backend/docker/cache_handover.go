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

// chownCopies gives the runner's user every file in the copies that a worker has
// taken. The image, sudo or a job's container may have left some that are root's.
func (e *engine) chownCopies(ctx context.Context, req backend.Request, l imageLayout, copies []mount.Mount) error {
	cmd := helperCommand{
		command: []string{"/bin/sh", "-c", `chown -hR "$@" 2>&1 && echo done`, "pitcrew", l.user()},
		user:    "0:0", capabilities: []string{"CHOWN", "DAC_OVERRIDE", "FOWNER"},
	}
	for _, c := range copies {
		cmd.addVolume(c.Source, false)
	}
	answer, err := e.runHelper(ctx, helperImage{req.Owner, req.Image}, cmd)
	if err == nil && answer != "done\n" {
		err = fmt.Errorf("the image's chown failed, and printed %.200q", answer)
		e.dropUnusable(ctx, copies)
	} else if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		e.dropUnusable(ctx, copies)
	}
	if err != nil {
		return e.explain("give the caches of "+req.Name+" to its user", err)
	}
	return nil
}

// dropUnusable drops the copies on which a worker failed to start, as the next
// one would take them and fail too. A start that was called off proves nothing.
func (e *engine) dropUnusable(ctx context.Context, copies []mount.Mount) {
	if errors.Is(ctx.Err(), context.Canceled) {
		return
	}
	for _, c := range copies {
		e.caches.evict(c.Source)
	}
}

// checkCopies drops the copies of a worker that was, or is about to be, cut off
// while it may have been writing to them. Until then no other worker gets them.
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

// leavesCopiesIntact fails only if the worker cannot be inspected. One whose sidecar,
// files or log cannot be read counts as cut off, so that it can still be removed.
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

// A workerEnd is where a worker stood when it ended, or stands as it is about to be killed.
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

// removeDroppedCopies removes those of a worker's copies that no other may have, unless a container still does.
func (e *engine) removeDroppedCopies(ctx context.Context, w *worker) error {
	var faults []error
	for name := range w.reserved.Copies {
		if e.caches.isEvicted(name) {
			faults = append(faults, e.removeCopy(ctx, name))
		}
	}
	return errors.Join(faults...)
}
