package docker

import (
	"archive/tar"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strconv"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"

	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
)

const (
	toolCacheDir = "/opt/hostedtoolcache"
	// recipeVersion changes with what PitCrew adds to an image.
	recipeVersion = "2"
)

// A workerImage is a profile's image plus a tool cache and a marker folder that any user can write to. They are in
// the image because volumes would belong to root, a tmpfs would hide the image's tools, and copying them into each
// container would slow every launch.
type workerImage struct {
	id        string
	hasRunner bool
	tags      []string
	layout    imageLayout
	// noMirror says why it was made without the mirror that the options ask for.
	noMirror string
}

// recipeDigest identifies the worker image that is made from a base image.
func (s workerSettings) recipeDigest(baseID, sidecarID string) string {
	parts := append([]string{recipeVersion, baseID, s.platformName()}, s.runnerDirs...)
	if s.needsCustomImage() {
		parts = append(parts, s.otherOptionsDigest, sidecarID)
	}
	// The outcome of verify depends on these too.
	if len(s.verify) > 0 {
		parts = append(parts, s.network, fmt.Sprint(s.pids, s.shmSize))
	}
	return digest(append(parts, s.mirrorRecipe()...)...)
}

// workerImage finds the worker image for a base image, or makes it.
func (b *Backend) workerImage(ctx context.Context, owner, name, baseID, sidecarID string) (workerImage, error) {
	e := b.engine
	recipe := b.settings.recipeDigest(baseID, sidecarID)
	return e.commits.do(ctx, recipe, func() (workerImage, error) {
		images, err := e.listImages(ctx, image.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", recipeLabel+"="+recipe))})
		if err != nil {
			return workerImage{}, err
		}
		// An image committed from a worker has the label too.
		images = slices.DeleteFunc(images, func(i image.Summary) bool { return i.Labels[dockerhost.WorkerLabel] != "" })
		if len(images) > 0 {
			found := oldest(images)
			return workerImage{id: found.ID, hasRunner: found.Labels[runnerLabel] == "true", tags: found.RepoTags, layout: layoutIn(found.Labels)}, nil
		}
		built, err := b.commitImage(ctx, owner, baseID, sidecarID, recipe)
		if err != nil {
			return workerImage{}, e.explain("adapt the image "+name, err)
		}
		return built, nil
	})
}

// commitImage commits a container that is never started.
func (b *Backend) commitImage(ctx context.Context, owner, baseID, sidecarID, recipe string) (built workerImage, err error) {
	e := b.engine
	err = b.withScratch(ctx, owner, idleConfig(baseID), func(id string) error {
		found, err := b.contentsOf(ctx, id)
		if err != nil {
			return err
		}
		built.hasRunner = found.hasRunner
		if err := e.makeWritableDirs(ctx, id); err != nil {
			return err
		}
		if b.settings.needsCustomImage() {
			built.layout, err = b.customize(ctx, id, found)
			if err != nil {
				return err
			}
			built.layout.Sidecar = sidecarID
		}
		config := &container.Config{Labels: map[string]string{
			recipeLabel: recipe, runnerLabel: strconv.FormatBool(found.hasRunner), dockerhost.WorkerLabel: "", layoutLabel: asLabel(built.layout),
		}}
		// Docker sets HOME, and leaves USER to a login.
		if found.variable("USER") == "" && found.user.name != "" {
			config.Env = []string{"USER=" + found.user.name}
		}
		built.id, err = e.commit(ctx, id, container.CommitOptions{Comment: "PitCrew worker image", Config: config})
		return err
	})
	return built, err
}

// makeWritableDirs creates the marker folder and the tool cache, or makes them writable by all if they exist.
// Their contents stay.
func (e *engine) makeWritableDirs(ctx context.Context, id string) error {
	dirs := []string{markerDir}
	stat, err := e.api.ContainerStatPath(ctx, id, toolCacheDir)
	switch {
	case err != nil && !cerrdefs.IsNotFound(err):
		return err
	case stat.Mode&fs.ModeSymlink == 0: // a folder would replace a link, and hide the tools behind it
		dirs = append(dirs, toolCacheDir)
	}

	var entries []archiveEntry
	for _, dir := range dirs {
		entries = append(entries, archiveEntry{Header: tar.Header{Typeflag: tar.TypeDir, Name: dir, Mode: 0o777}})
	}
	return e.writeFiles(ctx, id, entries)
}
