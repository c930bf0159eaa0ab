package swarm

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/swarm"

	"github.com/pitcrew/pitcrew/backend"
)

// Destroy stops a worker, and removes its service and its secret. A worker on
// a lost node is stopped when that node returns.
func (b *Backend) Destroy(ctx context.Context, name string) error {
	c := b.cluster
	err := c.stop(ctx, name)
	if err == nil {
		err = c.explainWorker("remove the service of", name, c.api.ServiceRemove(ctx, objectName(name)))
	}
	if err == nil || errors.Is(err, backend.ErrNotFound) {
		err = c.explainWorker("remove the secret of", name, c.api.SecretRemove(ctx, objectName(name)))
	}
	if errors.Is(err, backend.ErrNotFound) {
		return nil
	}
	return err
}

// stop returns once none of a job's tasks runs on a node that can be reached, and none can start.
// Removing the service would not do: an engine older than cleansUpSince leaves its tasks running.
func (c *cluster) stop(ctx context.Context, name string) error {
	tasks, err := c.tasks(ctx, name)
	complete := len(tasks) == 1 && tasks[0].Status.State == swarm.TaskStateComplete
	if err != nil || complete {
		return err
	}
	if err := poll(ctx, func() (bool, error) { return c.cancel(ctx, name) }); err != nil {
		return err
	}
	return poll(ctx, func() (bool, error) {
		tasks, err := c.tasks(ctx, name)
		if err != nil {
			return false, err
		}
		for _, task := range slices.DeleteFunc(tasks, ended) {
			err := c.checkNode(ctx, task)
			if !errors.Is(err, backend.ErrUnreachable) {
				return false, err
			}
			if task.DesiredState != swarm.TaskStateRemove && task.Status.State != swarm.TaskStateOrphaned {
				return false, nil
			}
		}
		return true, nil
	})
}

// cancel is the only update that a Swarm job gets. Any update ends the job's tasks and runs it again, so this one
// leaves it nothing to run, and no secret.
func (c *cluster) cancel(ctx context.Context, name string) (done bool, err error) {
	service, err := c.service(ctx, name)
	if err != nil || cancelled(service) {
		return true, err
	}
	service.Spec.Mode = completions(0)
	service.Spec.TaskTemplate.ContainerSpec.Secrets = nil
	_, err = c.api.ServiceUpdate(ctx, service.ID, service.Version, service.Spec, swarm.ServiceUpdateOptions{})
	if err != nil && strings.Contains(err.Error(), "update out of sequence") {
		return false, nil
	}
	return true, c.explainWorker("stop", name, err)
}
