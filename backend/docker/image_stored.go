package docker

import (
	"context"
	"fmt"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/containerd/platforms"
	"github.com/distribution/reference"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/versions"
	"github.com/docker/docker/client"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
)

// inspectsPlatformSince is the API version from which an inspect can choose one of an image's platforms.
const inspectsPlatformSince = "1.49"

// An engineCopy is what the engine holds under an image's name.
type engineCopy struct {
	image.InspectResponse
	// hasPlatform is false if docker.platform is set, and this copy lacks it.
	hasPlatform bool
}

func (c *engineCopy) platform() ocispec.Platform {
	return ocispec.Platform{OS: c.Os, Architecture: c.Architecture, Variant: c.Variant}
}

func (c *engineCopy) pin(name string, warnings ...string) pinned {
	return pinned{id: c.ID, origin: originOf(name, &c.InspectResponse), warnings: warnings}
}

// localImage returns nil if the engine has no such image for the backend's platform.
func (b *Backend) localImage(ctx context.Context, name string) (*image.InspectResponse, error) {
	held, err := b.findCopy(ctx, surveyor, name)
	if held == nil || !held.hasPlatform {
		return nil, err
	}
	return &held.InspectResponse, nil
}

// findCopy returns nil if the engine has no image of that name.
func (b *Backend) findCopy(ctx context.Context, owner, name string) (*engineCopy, error) {
	e, want := b.engine, b.shape.platform
	can, err := e.lastProbe(ctx)
	if err != nil {
		return nil, err
	}
	found, err := e.api.ImageInspect(ctx, name)
	if cerrdefs.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, e.explain("inspect the image "+name, err)
	}
	held := &engineCopy{InspectResponse: found}
	held.hasPlatform = want == nil || platforms.NewMatcher(*want).Match(held.platform())
	if held.hasPlatform || !can.containerdStore {
		return held, nil
	}
	if err := b.findPlatform(ctx, owner, held); err != nil {
		return nil, e.explain("inspect the image "+name, err)
	}
	return held, nil
}

// findPlatform looks for docker.platform among a copy's other platforms. On the containerd
// store one id stands for them all, and a plain inspect describes only the engine's favourite.
func (b *Backend) findPlatform(ctx context.Context, owner string, held *engineCopy) error {
	e, want := b.engine, b.shape.platform
	if versions.LessThan(e.api.ClientVersion(), inspectsPlatformSince) {
		// An older engine tells only by making a container for it, or refusing to.
		err := b.withScratch(ctx, owner, idleConfig(held.ID), func(string) error { return nil })
		if cerrdefs.IsNotFound(err) {
			return nil
		}
		held.hasPlatform = true
		return err
	}
	found, err := e.api.ImageInspect(ctx, held.ID, client.ImageInspectWithPlatform(want))
	if cerrdefs.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return err
	}
	found.ID = held.ID // in place of that platform's own digest, which no other call knows
	held.InspectResponse = found
	held.hasPlatform = platforms.NewMatcher(*want).Match(held.platform())
	return nil
}

// sourceOf says whether a copy came from the registry that its name points to, and so may be
// replaced by what that has now. The warning, which may be empty, says why it is not refreshed.
func (e *engine) sourceOf(ctx context.Context, can *abilities, ref reference.Named, held *engineCopy) (source dockerhost.Source, warning string) {
	// The classic store gives the digest of a multi-platform image only to the platform that was pulled first.
	if wasPulledAs(held.RepoTags, ref.String()) {
		return dockerhost.Registry, ""
	}
	repoDigest := dockerhost.RepoDigest(ref, held.RepoDigests)
	switch {
	case repoDigest == nil:
		return dockerhost.Local, ""
	case !can.containerdStore:
		return dockerhost.Registry, ""
	}
	return e.sources.Find(ctx, e.api, ref, repoDigest)
}

func (b *Backend) wrongPlatform(name string, held *engineCopy) error {
	return fmt.Errorf("the engine's image %s is for %s, and docker.platform is %s: build or pull the image for that platform, or change docker.platform",
		name, platforms.Format(held.platform()), b.shape.platformName())
}
