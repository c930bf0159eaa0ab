package swarm

import (
	"context"
	"errors"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/swarm"

	"github.com/pitcrew/pitcrew/backend"
)

const (
	// unknownStatus is for a worker whose container is gone. An engine removes its tasks' containers when it shuts down.
	unknownStatus = 255
	// logRetryTime lets a node's logs come back after a change of leader.
	logRetryTime = 20 * time.Second
)

// Wait returns once a worker's task has ended. While its node is down, or once
// that has left the swarm, it returns [backend.ErrUnreachable].
func (b *Backend) Wait(ctx context.Context, name string) (backend.Exit, error) {
	_, exit, err := b.cluster.wait(ctx, name)
	return exit, err
}

func (c *cluster) wait(ctx context.Context, name string) (swarm.Task, backend.Exit, error) {
	exit := backend.Exit{Code: unknownStatus}
	task, err := c.awaitTask(ctx, name, ended)
	if err != nil {
		return task, backend.Exit{}, err
	}
	if task.Status.State != swarm.TaskStateComplete { // the script was killed, or never ran
		if status := task.Status.ContainerStatus; status != nil && status.ExitCode > 0 {
			exit.Code = status.ExitCode
		}
		return task, exit, nil
	}

	deadline := time.Now().Add(logRetryTime)
	err = poll(ctx, func() (bool, error) {
		err := c.runUntil(ctx, name, neverMet, func(ctx context.Context) error {
			return c.decodeLog(ctx, task, container.LogsOptions{Tail: "20"}, &decoder{each: func(e logEntry) bool {
				if reported, ok := e.mark.exit(); ok {
					exit = reported
				}
				return true
			}})
		})
		if errors.Is(err, errNoLog) {
			return time.Now().After(deadline), nil
		}
		return true, err
	})
	if err != nil {
		return task, backend.Exit{}, err
	}
	return task, exit, nil
}

func neverMet(swarm.Task) bool { return false }
