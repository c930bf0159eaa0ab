package swarm

import (
	"context"
	"fmt"
	"slices"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/swarm"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	// Tasks have no events. Polling starts fast, as most waits are for a start or a stop.
	firstPoll   = 20 * time.Millisecond
	slowestPoll = 500 * time.Millisecond
	// nodeCheckInterval is how long one check of a node is reused for all of its workers.
	nodeCheckInterval = time.Second
)

// poll calls check until it is done or fails.
func poll(ctx context.Context, check func() (done bool, err error)) error {
	for pause := firstPoll; ; pause = min(pause+pause/4, slowestPoll) {
		if done, err := check(); done || err != nil {
			return err
		}
		if !timing.Sleep(ctx, pause) {
			return ctx.Err()
		}
	}
}

// ended reports whether a task's container has stopped, or will never start.
func ended(task swarm.Task) bool {
	return slices.Contains([]swarm.TaskState{
		swarm.TaskStateComplete, swarm.TaskStateFailed, swarm.TaskStateRejected, swarm.TaskStateShutdown,
	}, task.Status.State)
}

// started reports whether a task has come as far as running.
func started(task swarm.Task) bool { return task.Status.State == swarm.TaskStateRunning || ended(task) }

// firstTask returns a job's first task. Any other is a replacement.
func firstTask(tasks []swarm.Task) swarm.Task {
	return slices.MinFunc(tasks, func(a, b swarm.Task) int { return a.CreatedAt.Compare(b.CreatedAt) })
}

// tasks returns the tasks of a worker's service, or ErrNotFound.
func (c *cluster) tasks(ctx context.Context, name string) ([]swarm.Task, error) {
	if err := c.connect(ctx); err != nil {
		return nil, err
	}
	tasks, err := c.api.TaskList(ctx, swarm.TaskListOptions{Filters: filters.NewArgs(filters.Arg("service", objectName(name)))})
	return tasks, c.explainWorker("look up", name, err)
}

func (c *cluster) service(ctx context.Context, name string) (swarm.Service, error) {
	service, _, err := c.api.ServiceInspectWithRaw(ctx, objectName(name), swarm.ServiceInspectOptions{})
	return service, c.explainWorker("inspect", name, err)
}

// awaitTask returns a worker's task once it meets a condition. It fails with
// ErrNotFound if the worker is destroyed, and ErrUnreachable if its node is lost.
func (c *cluster) awaitTask(ctx context.Context, name string, until func(swarm.Task) bool) (task swarm.Task, err error) {
	err = poll(ctx, func() (bool, error) {
		tasks, err := c.tasks(ctx, name)
		if err != nil {
			return false, err
		}
		if len(tasks) == 0 { // not yet, or no longer
			service, err := c.service(ctx, name)
			if err == nil && cancelled(service) {
				err = fmt.Errorf("%s is being destroyed: %w", name, backend.ErrNotFound)
			}
			return false, err
		}
		task = firstTask(tasks)
		if task.DesiredState != swarm.TaskStateRemove && until(task) {
			return true, nil
		}
		return false, c.checkNode(ctx, task)
	})
	return task, err
}

// checkNode returns ErrUnreachable if a task's node is lost. The task itself would still be shown as running.
func (c *cluster) checkNode(ctx context.Context, task swarm.Task) error {
	if task.Status.State == swarm.TaskStateOrphaned {
		return fmt.Errorf("%w: the swarm has marked its node %s as lost", backend.ErrUnreachable, task.NodeID)
	}
	seen, ok := c.nodesSeen.Load(task.NodeID)
	seenRecently := ok && time.Since(seen.(time.Time)) < nodeCheckInterval
	if task.NodeID == "" || seenRecently {
		return nil
	}
	node, _, err := c.api.NodeInspectWithRaw(ctx, task.NodeID)
	switch {
	case cerrdefs.IsNotFound(err):
		return fmt.Errorf("%w: the node %s has been removed from the swarm", backend.ErrUnreachable, task.NodeID)
	case err != nil:
		return c.explain("inspect the node "+task.NodeID, err)
	case node.Status.State == swarm.NodeStateDown: // every node is unknown for a moment under a new leader
		return fmt.Errorf("%w: the node %q is down", backend.ErrUnreachable, node.Description.Hostname)
	}
	c.nodesSeen.Store(task.NodeID, time.Now())
	return nil
}

// runUntil calls do with a context that ends when awaitTask returns. A read of a log would otherwise outlast its
// task, its service and its node. It is no error that until was met.
func (c *cluster) runUntil(ctx context.Context, name string, until func(swarm.Task) bool, do func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	awaited := make(chan error, 1)
	go func() {
		_, err := c.awaitTask(ctx, name, until)
		awaited <- err
		cancel()
	}()
	err := do(ctx)
	interrupted := err != nil && ctx.Err() != nil
	cancel()
	cause := <-awaited
	if interrupted {
		return cause
	}
	return err
}
