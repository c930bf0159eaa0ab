package docker

import (
	"context"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/image"
)

// runBuildForPlatform is runBuild, with a detour if docker.platform is not the engine's own.
//
// On the containerd store, the classic builder takes the engine's platform from a
// multi-platform base, whatever it is told. So it gets copies that have only the right one.
func (b *Backend) runBuildForPlatform(ctx context.Context, owner string, job buildJob, tag string, log *buildLog) (string, error) {
	e := b.engine
	info, err := e.cachedInfo(ctx)
	if err != nil {
		return "", err
	}
	if !info.containerdStore || b.settings.platform == nil || b.settings.platform.Architecture == info.version.Arch {
		return b.runBuild(ctx, job, tag, log)
	}

	graceCtx, cancel := withGrace(ctx)
	defer cancel()
	copies := map[string]string{}
	defer func() {
		for _, id := range copies {
			_, _ = e.api.ImageRemove(graceCtx, id, image.RemoveOptions{}) // one that stays has no tag, so `docker image prune` takes it
		}
	}()
	for i, id := range job.baseIDs {
		name := id // as a generated Dockerfile writes it
		if i < len(job.inputs.Bases) {
			name = job.inputs.Bases[i]
		}
		single, err := b.copyPlatform(ctx, owner, id)
		if err != nil {
			return "", err
		}
		copies[name] = single
	}
	job.inputs, err = inputsOf(ctx, job.inputs.WithBases(copies))
	if err != nil {
		return "", err
	}
	return b.runBuild(ctx, job, tag, log)
}

// copyPlatform returns the id of a new image that is another's docker.platform alone.
func (b *Backend) copyPlatform(ctx context.Context, owner, imageID string) (copyID string, err error) {
	e := b.engine
	original, err := e.api.ImageInspect(ctx, imageID)
	if err != nil {
		return "", err
	}
	// A commit keeps the rest of an image's settings by itself.
	settings := &container.Config{}
	if original.Config != nil {
		settings.Shell = original.Config.Shell
		settings.OnBuild = original.Config.OnBuild
	}
	err = b.withScratch(ctx, owner, idleConfig(imageID), func(id string) error {
		copyID, err = e.commit(ctx, id, container.CommitOptions{Config: settings})
		return err
	})
	return copyID, err
}
