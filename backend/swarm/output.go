package swarm

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/swarm"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
)

// errNoLog means that the manager node answered, and could not get a log from the task's node.
var errNoLog = errors.New("its node did not send the log")

// Output yields a worker's output, which the manager node fetches from the
// worker's. It ends with [backend.ErrUnreachable] if that node is lost.
func (b *Backend) Output(ctx context.Context, req backend.OutputRequest) iter.Seq2[backend.Line, error] {
	return func(yield func(backend.Line, error) bool) {
		from, err := parseCursor(req.After)
		if err == nil {
			err = b.cluster.readLog(ctx, req.Name, from, func(e logEntry) bool {
				if e.mark != "" && e.Text == "" {
					return true // the line is only a marker
				}
				return yield(e.Line, nil)
			})
		}
		if err != nil {
			yield(backend.Line{}, err)
		}
	}
}

// readLog passes on a worker's log from a cursor to its end, or until each returns false.
func (c *cluster) readLog(ctx context.Context, name string, from cursor, each func(logEntry) bool) error {
	stopped := false
	pass := func(e logEntry) bool {
		from = e.end
		stopped = !each(e)
		return !stopped
	}
	err := poll(ctx, func() (bool, error) {
		task, err := c.awaitTask(ctx, name, started)
		if err != nil || task.Status.State == swarm.TaskStateRejected {
			return true, err
		}
		// Following has no end, so a plain read takes what is left once the task has ended.
		last := ended(task)
		until := ended
		if last {
			until = neverMet
		}
		d := &decoder{each: pass, delivered: from}
		err = c.runUntil(ctx, name, until, func(ctx context.Context) error {
			return c.decodeLog(ctx, task, container.LogsOptions{Follow: !last, Since: from.since()}, d)
		})
		if last && err == nil && !stopped {
			d.finish(task.Status.Timestamp)
		}
		return last || stopped, err
	})
	if stopped {
		return nil
	}
	return err
}

// decodeLog feeds a task's log to a decoder, until either ends.
func (c *cluster) decodeLog(ctx context.Context, task swarm.Task, options container.LogsOptions, d *decoder) error {
	options.ShowStdout = true
	options.Timestamps = true
	stream, err := c.openLog(ctx, task.ID, options)
	if err == nil {
		defer stream.Close()
		err = dockerhost.ReadLog(stream, d.addFrame)
	}
	switch {
	case err == nil || errors.Is(err, dockerhost.ErrStopped):
		return nil
	case strings.Contains(err.Error(), "error from daemon in stream"):
		err = fmt.Errorf("%w: %q", errNoLog, err.Error())
	}
	return c.explainWorker("read the log of task", task.ID, err)
}
