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

// A storedImage is the image that the engine has under a name.
type storedImage struct {
	image.InspectResponse
	// hasPlatform is false if docker.platform is set, and this copy lacks it.
	hasPlatform bool
}

func (c *storedImage) platform() ocispec.Platform {
	return ocispec.Platform{OS: c.Os, Architecture: c.Architecture, Variant: c.Variant}
}

func (c *storedImage) pin(name string, warnings ...string) pinnedImage {
	return pinnedImage{id: c.ID, origin: originOf(name, &c.InspectResponse), warnings: warnings}
}

// localImage returns nil if the engine has no such image for the backend's platform.
func (b *Backend) localImage(ctx context.Context, name string) (*image.InspectResponse, error) {
	stored, err := b.findStoredImage(ctx, surveyOwner, name)
	if stored == nil || !stored.hasPlatform {
		return nil, err
	}
	return &stored.InspectResponse, nil
}

// findStoredImage returns nil if the engine has no image of that name.
func (b *Backend) findStoredImage(ctx context.Context, owner, name string) (*storedImage, error) {
	e, want := b.engine, b.settings.platform
	info, err := e.cachedInfo(ctx)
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
	stored := &storedImage{InspectResponse: found}
	stored.hasPlatform = want == nil || platforms.NewMatcher(*want).Match(stored.platform())
	if stored.hasPlatform || !info.containerdStore {
		return stored, nil
	}
	if err := b.findPlatform(ctx, owner, stored); err != nil {
		return nil, e.explain("inspect the image "+name, err)
	}
	return stored, nil
}

// findPlatform looks for docker.platform among a copy's other platforms. On the containerd
// store one id stands for them all, and a plain inspect describes only the engine's preferred one.
func (b *Backend) findPlatform(ctx context.Context, owner string, stored *storedImage) error {
	e, want := b.engine, b.settings.platform
	if versions.LessThan(e.api.ClientVersion(), inspectsPlatformSince) {
		// On an older engine, the only test is to create a container for the platform.
		err := b.withScratch(ctx, owner, idleConfig(stored.ID), func(string) error { return nil })
		if cerrdefs.IsNotFound(err) {
			return nil
		}
		stored.hasPlatform = true
		return err
	}
	found, err := e.api.ImageInspect(ctx, stored.ID, client.ImageInspectWithPlatform(want))
	if cerrdefs.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return err
	}
	found.ID = stored.ID // in place of that platform's own digest, which no other call knows
	stored.InspectResponse = found
	stored.hasPlatform = platforms.NewMatcher(*want).Match(stored.platform())
	return nil
}

// sourceOf says whether a copy came from the registry that its name points to, and so may be
// replaced by what that has now. The warning, which may be empty, says why it is not refreshed.
func (e *engine) sourceOf(ctx context.Context, info *engineInfo, ref reference.Named, stored *storedImage) (source dockerhost.Source, warning string) {
	// The classic store gives the digest of a multi-platform image only to the platform that was pulled first.
	if wasPulledAs(stored.RepoTags, ref.String()) {
		return dockerhost.Registry, ""
	}
	repoDigest := dockerhost.RepoDigest(ref, stored.RepoDigests)
	switch {
	case repoDigest == nil:
		return dockerhost.Local, ""
	case !info.containerdStore:
		return dockerhost.Registry, ""
	}
	return e.sources.Find(ctx, e.api, ref, repoDigest)
}

func (b *Backend) wrongPlatform(name string, stored *storedImage) error {
	return fmt.Errorf("the engine's image %s is for %s, but docker.platform is %s: build or pull the image for that platform, or change docker.platform",
		name, platforms.Format(stored.platform()), b.settings.platformName())
}
