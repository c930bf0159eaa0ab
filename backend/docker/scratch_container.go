package docker

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/mount"
)

// scratchPrefix starts the names of the containers that an owner's worker images are committed from,
// and of those that verify or measure something.
func scratchPrefix(owner string) string { return "pitcrew-image-" + shortDigest(owner) + "-" }

func (e *engine) scratchName(owner string) string { return scratchPrefix(owner) + e.id + randomName() }

// idleConfig returns the config of a container that is created only for its files.
func idleConfig(imageID string) *container.Config {
	return &container.Config{Image: imageID, Entrypoint: []string{"/bin/sh"}}
}

// withScratch creates a container that has no network, calls use with it, and removes it.
func (b *Backend) withScratch(ctx context.Context, owner string, config *container.Config, use func(id string) error, mounts ...mount.Mount) error {
	e := b.engine
	graceCtx, cancel := withGrace(ctx)
	defer cancel()
	host := &container.HostConfig{NetworkMode: "none", LogConfig: container.LogConfig{Type: "json-file"}, Mounts: mounts}
	name := e.scratchName(owner)
	scratch, err := e.api.ContainerCreate(graceCtx, config, host, nil, b.settings.platform, name)
	if err != nil {
		// By name, as a create whose answer is lost may have succeeded.
		return errors.Join(err, e.removeContainer(graceCtx, name))
	}
	err = use(scratch.ID)
	return errors.Join(err, e.removeContainer(graceCtx, scratch.ID))
}

// commit makes an image of a container. It outlasts ctx for a while, so that no image appears that nobody knows of.
func (e *engine) commit(ctx context.Context, id string, opts container.CommitOptions) (imageID string, err error) {
	graceCtx, cancel := withGrace(ctx)
	defer cancel()
	committed, err := e.api.ContainerCommit(graceCtx, id, opts)
	return committed.ID, err
}

// removeOldScratch removes the scratch containers of an owner's earlier processes, once.
func (e *engine) removeOldScratch(ctx context.Context, owner string) error {
	_, done := e.scratchCleaned.LoadOrStore(owner, true)
	if done {
		return nil
	}
	prefix := "/" + scratchPrefix(owner)
	containers, err := e.api.ContainerList(ctx, container.ListOptions{
		All: true, Filters: filters.NewArgs(filters.Arg("name", "^"+prefix)),
	})
	for _, c := range containers {
		if !slices.ContainsFunc(c.Names, func(name string) bool { return strings.HasPrefix(name, prefix+e.id) }) {
			err = errors.Join(err, e.removeContainer(ctx, c.ID))
		}
	}
	if err != nil {
		e.scratchCleaned.Delete(owner)
		return e.explain("remove scratch containers", err)
	}
	return nil
}
