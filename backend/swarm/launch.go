package swarm

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/distribution/reference"
	"github.com/docker/docker/api/types/swarm"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
	"github.com/pitcrew/pitcrew/profile"
)

// createTimeout bounds the calls that make a worker. They outlive their caller's
// context, as the swarm would finish one after the clean-up had looked for its object.
const createTimeout = 20 * time.Second

// Prepare makes nothing. It checks that an image pinned by id is still on the manager node.
func (b *Backend) Prepare(ctx context.Context, req backend.Request) error {
	if !isImageID(req.Image) {
		return nil
	}
	local, err := b.cluster.localImage(ctx, req.Image)
	if err == nil && local == nil {
		err = fmt.Errorf("%w: %s", backend.ErrImageGone, req.Image)
	}
	return err
}

// Launch creates a worker's secret and job, and waits while a node pulls the
// image and runs both hooks. After ErrNoRoom, neither is left.
func (b *Backend) Launch(ctx context.Context, req backend.Request, jit profile.Secret) error {
	c := b.cluster
	if _, err := b.settings.describeReach(req.Spec); err != nil {
		return err
	}
	if err := b.create(ctx, req, jit); err != nil {
		return err
	}
	task, err := c.awaitTask(ctx, req.Name, func(task swarm.Task) bool { return started(task) || unplaceable(task) })
	switch {
	case err != nil:
		return err
	case unplaceable(task):
		// It would start by itself when room appears.
		if err := b.Destroy(ctx, req.Name); err != nil {
			return fmt.Errorf("remove a Swarm job that no node has room for: %w", err)
		}
		return fmt.Errorf("%w in the swarm: %s", backend.ErrNoRoom, task.Status.Err)
	case task.Status.State == swarm.TaskStateRejected:
		return fmt.Errorf("the node %s refused %s: %q: check that every node can pull the image, or already has it", task.NodeID, req.Name, task.Status.Err)
	}
	return b.awaitRunner(ctx, req)
}

func unplaceable(task swarm.Task) bool {
	return task.Status.State == swarm.TaskStatePending && strings.HasPrefix(task.Status.Err, "no suitable node")
}

func (b *Backend) create(ctx context.Context, req backend.Request, jit profile.Secret) error {
	c := b.cluster
	script, err := b.settings.script(req.Spec, jit)
	if err != nil {
		return fmt.Errorf("launch %s: %w", req.Name, err)
	}
	if err := errors.Join(c.connect(ctx), ctx.Err()); err != nil {
		return err
	}
	var options swarm.ServiceCreateOptions
	if ref, err := reference.ParseNormalizedNamed(req.Image); err == nil && !isImageID(req.Image) {
		options.EncodedRegistryAuth, _ = dockerhost.Login(reference.Domain(ref)) // Resolve warns of one that cannot be read
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), createTimeout)
	defer cancel()
	secret, err := c.api.SecretCreate(ctx, swarm.SecretSpec{Annotations: annotationsOf(req), Data: script})
	if err != nil {
		return c.explain("create the secret of "+req.Name, err)
	}
	_, err = c.api.ServiceCreate(ctx, b.settings.service(req, secret.ID), options)
	if err != nil && strings.Contains(err.Error(), "network "+b.settings.network+" not found") {
		err = fmt.Errorf("%w: create it with `docker network create --driver overlay`, or change swarm.network", err)
	}
	if err != nil {
		return c.explain("create the service of "+req.Name, err)
	}
	return nil
}

// awaitRunner follows a worker's script to the start of its runner, and times its hooks.
func (b *Backend) awaitRunner(ctx context.Context, req backend.Request) error {
	hooks := map[mark]profile.Hook{inPreinstall: req.Spec.Preinstall, inPrerun: req.Spec.Prerun}
	reading, stopReading := context.WithCancel(ctx)
	defer stopReading()
	var (
		stage = booted
		tail  = new(dockerhost.OutputTail)
		timer = time.AfterFunc(never, stopReading)
	)
	defer timer.Stop()
	err := b.cluster.readLog(reading, req.Name, cursor{}, func(e logEntry) bool {
		tail.Add(e.Text)
		if _, exited := e.mark.exit(); e.mark != "" && !exited {
			stage = e.mark
			timer.Stop()
			if limit := hooks[stage].Timeout; limit > 0 {
				timer.Reset(limit)
			}
		}
		return stage != launched
	})
	switch {
	case stage == launched:
		return nil
	case reading.Err() != nil && ctx.Err() == nil:
		// Nothing else stops the hook, and the runner that would follow it.
		return errors.Join(fmt.Errorf("the %s hook ran for more than %v: make it quicker, or raise %[1]s_timeout%[3]s", stage, hooks[stage].Timeout, tail),
			b.Destroy(ctx, req.Name))
	case err != nil:
		return err
	}
	return b.cluster.explainEarlyExit(ctx, req.Name, stage, tail)
}

// explainEarlyExit says why a worker ended before its runner started.
func (c *cluster) explainEarlyExit(ctx context.Context, name string, stage mark, tail *dockerhost.OutputTail) error {
	task, exit, err := c.wait(ctx, name)
	if err != nil {
		return err
	}
	message := fmt.Sprintf("%s exited with status %d", name, exit.Code)
	if exit.OutOfMemory {
		message += ", out of memory (raise resources.memory)"
	}
	if stage == booted {
		message += " before its runner started"
	} else {
		message += fmt.Sprintf(" at its %s hook", stage)
	}
	if task.Status.Err != "" {
		message += fmt.Sprintf("; its node says %q", task.Status.Err)
	}
	return errors.New(message + tail.String())
}
