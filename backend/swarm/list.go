package swarm

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/swarm"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
)

// List returns an owner's workers. A secret that has no service, as a crash can
// leave, is a worker that is still preparing.
func (b *Backend) List(ctx context.Context, owner string) ([]backend.Worker, error) {
	c := b.cluster
	if err := c.connect(ctx); err != nil {
		return nil, err
	}
	owned := filters.NewArgs(filters.Arg("label", dockerhost.OwnerLabel+"="+owner))
	secrets, err := c.api.SecretList(ctx, swarm.SecretListOptions{Filters: owned})
	if err != nil {
		return nil, c.explain("list the swarm's secrets", err)
	}
	services, err := c.api.ServiceList(ctx, swarm.ServiceListOptions{Filters: owned})
	if err != nil {
		return nil, c.explain("list the swarm's services", err)
	}
	tasks, err := c.api.TaskList(ctx, swarm.TaskListOptions{Filters: owned})
	if err != nil {
		return nil, c.explain("list the swarm's tasks", err)
	}
	return workersOf(owner, secrets, services, tasks)
}

func workersOf(owner string, secrets []swarm.Secret, services []swarm.Service, tasks []swarm.Task) ([]backend.Worker, error) {
	var unreadable error
	workers := map[string]backend.Worker{}
	add := func(a swarm.Annotations, meta swarm.Meta, phase backend.Phase) {
		// A filter for an empty value matches every value.
		if w, ok := workerOf(a, meta.CreatedAt, phase); ok && a.Labels[dockerhost.OwnerLabel] == owner {
			workers[w.Name] = w
			unreadable = cmp.Or(unreadable, dockerhost.CheckFormat(format, "worker", a.Labels))
		}
	}
	for _, secret := range secrets {
		add(secret.Spec.Annotations, secret.Meta, backend.Preparing)
	}
	byService := map[string][]swarm.Task{}
	for _, task := range tasks {
		byService[task.ServiceID] = append(byService[task.ServiceID], task)
	}
	for _, service := range services {
		phase := backend.Launched
		tasks := byService[service.ID]
		hasEnded := len(tasks) > 0 && ended(firstTask(tasks))
		if cancelled(service) || hasEnded {
			phase = backend.Exited
		}
		add(service.Spec.Annotations, service.Meta, phase)
	}
	if unreadable != nil {
		return nil, unreadable
	}
	return slices.Collect(maps.Values(workers)), nil
}
