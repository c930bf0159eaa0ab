package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	cerrdefs "github.com/containerd/errdefs"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/profile"
)

// Resolve pulls or builds the spec's image if need be, and returns the id of the worker
// image that is made from it: the same, with the folders and files that the options call for.
func (b *Backend) Resolve(ctx context.Context, req backend.ResolveRequest) (backend.Resolved, error) {
	info, err := b.engine.fetchInfo(ctx)
	if err != nil {
		return backend.Resolved{}, err
	}
	if err := info.checkLimits(req.Spec.Resources); err != nil {
		return backend.Resolved{}, err
	}
	if err := b.checkOptions(ctx, info, req.Spec.Resources); err != nil {
		return backend.Resolved{}, err
	}
	if req.Spec.Image != "" && b.settings.build.Dockerfile != "" {
		return backend.Resolved{}, fmt.Errorf("both image (%s) and build (%s) are set: remove one (with build, the Dockerfile's FROM line sets the base image)", req.Spec.Image, b.settings.build.Dockerfile)
	}
	confined, err := b.resolveConfinement(ctx, req)
	if err != nil {
		return backend.Resolved{}, err
	}
	sidecar, err := b.pinSidecar(ctx, req)
	if err != nil {
		return backend.Resolved{}, err
	}
	name := cmp.Or(req.Spec.Image, b.settings.build.Dockerfile, DefaultImage)
	base, image, err := b.prepareImages(ctx, name, sidecar.id, req)
	if cerrdefs.IsNotFound(err) && base.id != "" { // another profile's Prune came between two steps
		base, image, err = b.prepareImages(ctx, name, sidecar.id, req)
	}
	if err != nil {
		return backend.Resolved{}, err
	}
	// A preinstall hook may bring the runner with it.
	if !image.hasRunner && req.Spec.Preinstall.Script == "" {
		return backend.Resolved{}, b.settings.noRunner(name)
	}
	b.engine.disk.image.Store(&helperImage{req.Owner, image.id})
	b.engine.disk.changed.Store(true)
	s := b.settings
	parts := []string{s.recipeDigest(cmp.Or(base.inputs, base.id), sidecar.id), labelFormat, fmt.Sprint(s.pids, s.shmSize), s.network}
	if s.otherOptionsDigest != "" {
		parts = append(parts, s.otherOptionsDigest)
	}
	parts = append(parts, confined.fingerprint...)
	var mirrorWarnings []string
	if image.noMirror != "" {
		parts = append(parts, "no mirror")
		mirrorWarnings = []string{image.noMirror}
	}
	return backend.Resolved{
		Image:        image.id,
		Fingerprint:  digest(parts...),
		NoSelfUpdate: s.whyNoSelfUpdate(image.layout),
		Warnings: slices.Concat(base.warnings, base.origin.warnings(time.Now()), info.ignoredLimits(req.Spec.Resources, s),
			sidecar.warnings, proxyWarnings(s.env), confined.warnings, mirrorWarnings),
	}, nil
}

// checkOptions returns the faults in the options that only the engine's answer can show.
func (b *Backend) checkOptions(ctx context.Context, info *engineInfo, limits profile.Resources) error {
	return errors.Join(b.checkMountsOnce(ctx, info.dataRoot), info.checkSettings(limits, b.settings))
}

func (s workerSettings) noRunner(image string) error {
	return fmt.Errorf("the image %s has no run.sh in %s: set docker.runner_dir to the runner's folder, or use an image such as %s",
		image, strings.Join(s.runnerDirs, " or "), DefaultImage)
}

// prepareImages pulls or builds an image, makes and verifies its worker image, and tags that as the profile's.
func (b *Backend) prepareImages(ctx context.Context, name, sidecarBaseID string, req backend.ResolveRequest) (base pinnedImage, image workerImage, err error) {
	base, err = b.baseImage(ctx, name, req)
	if err != nil {
		return base, image, err
	}
	noMirror, err := b.whyNoMirror(ctx, req.Owner, base.id)
	if err != nil {
		return base, image, err
	}
	if noMirror != "" {
		b = b.withoutMirror()
	}
	sidecarID, err := b.sidecarImage(ctx, req, name, base.id, sidecarBaseID)
	if err != nil {
		return base, image, err
	}
	image, err = b.workerImage(ctx, req.Owner, name, base.id, sidecarID)
	if err != nil {
		return base, image, err
	}
	image.noMirror = noMirror
	if b.settings.mirrorDir != "" && image.layout.RelayNode == "" {
		image.noMirror = noNodeWarning
	}
	if err := b.verify(ctx, req, name, image); err != nil {
		return base, image, err
	}
	if err := b.engine.tagForProfile(ctx, req, image); err != nil {
		return base, image, b.engine.explain("tag the worker image of "+name, err)
	}
	return base, image, nil
}
