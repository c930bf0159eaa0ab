package docker

import (
	"context"
	"slices"
	"strings"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
)

// ListKept returns an owner's kept files. It takes one call.
func (b *Backend) ListKept(ctx context.Context, owner string) ([]backend.Kept, error) {
	images, err := b.engine.keptImages(ctx, keptOwnerLabel+"="+owner)
	if err != nil {
		return nil, err
	}
	var all []backend.Kept
	for _, i := range images {
		kept := backend.Kept{Worker: i.Labels[keptLabel], Profile: i.Labels[dockerhost.ProfileLabel]}
		// A time that cannot be read has passed.
		kept.Since, _ = time.Parse(time.RFC3339, i.Labels[keptSinceLabel])
		kept.Until, _ = time.Parse(time.RFC3339, i.Labels[keptUntilLabel])
		// A Keep that was interrupted and made again leaves two images.
		if !slices.ContainsFunc(all, func(other backend.Kept) bool { return other.Worker == kept.Worker }) {
			all = append(all, kept)
		}
	}
	return all, nil
}

// RemoveKept removes the containers, the volumes and then the image of a worker's kept files.
func (b *Backend) RemoveKept(ctx context.Context, name string) error {
	e := b.engine
	images, err := e.keptImages(ctx, keptLabel+"="+name)
	if err != nil {
		return err
	}
	for _, i := range images {
		if err := e.removeKeptImage(ctx, i); err != nil {
			return e.explain("remove the kept files of "+name, err)
		}
	}
	e.disk.changed.Store(true)
	return nil
}

// keptImages lists the images of kept files that have a label. It leaves out one that has only somebody
// else's tags, such as an image that was made from a kept one.
func (e *engine) keptImages(ctx context.Context, label string) ([]image.Summary, error) {
	if _, err := e.cachedInfo(ctx); err != nil {
		return nil, err
	}
	images, err := e.listImages(ctx, image.ListOptions{Filters: filters.NewArgs(filters.Arg("label", label))})
	return slices.DeleteFunc(images, func(i image.Summary) bool {
		untagged := len(i.RepoTags) == 0 || i.RepoTags[0] == "<none>:<none>"
		return !untagged && !slices.Contains(i.RepoTags, keptTag(i.Labels[keptLabel]))
	}), err
}

func (e *engine) removeKeptImage(ctx context.Context, i image.Summary) error {
	name := i.Labels[keptLabel]
	// The name of a shell's container starts with that of the kept one.
	containers, err := e.api.ContainerList(ctx, container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", keptLabel+"="+name))})
	if err != nil {
		return err
	}
	for _, c := range containers {
		if !slices.ContainsFunc(c.Names, func(have string) bool { return strings.HasPrefix(have, "/"+keptContainerName(name)) }) {
			continue
		}
		if err := e.removeContainer(ctx, c.ID); err != nil {
			return err
		}
	}
	for volume := range strings.FieldsSeq(i.Labels[keptVolumesLabel]) {
		// A conflict means that the worker still exists, and the volume will go with it.
		err := e.api.VolumeRemove(ctx, volume, false)
		if err != nil && !cerrdefs.IsNotFound(err) && !cerrdefs.IsConflict(err) {
			return err
		}
	}
	ref := i.ID
	if slices.Contains(i.RepoTags, keptTag(name)) {
		ref = keptTag(name) // the image stays if it has another tag
	}
	if _, err := e.api.ImageRemove(ctx, ref, image.RemoveOptions{}); !cerrdefs.IsNotFound(err) {
		return err
	}
	return nil
}
