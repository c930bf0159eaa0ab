package docker

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"
)

const (
	toolCacheDir = "/opt/hostedtoolcache"
	// recipeVersion changes with what furnish adds to an image.
	recipeVersion = "1"
)

// A workerImage is a profile's image with a tool cache and a marker folder that
// any user can write to. Volumes would belong to root, a tmpfs would hide the
// image's tools, and a copy into each container would slow every launch.
type workerImage struct {
	id        string
	hasRunner bool
	tags      []string
}

// recipe identifies the worker image that is made from a base image.
func (s shape) recipe(baseID string) string {
	return digest(append([]string{recipeVersion, baseID, s.platformName()}, s.runnerDirs...)...)
}

// workerImage finds the worker image for a base image, or makes it.
func (b *Backend) workerImage(ctx context.Context, owner, name, baseID string) (workerImage, error) {
	e, recipe := b.engine, b.shape.recipe(baseID)
	return e.commits.do(ctx, recipe, func() (workerImage, error) {
		images, err := e.images(ctx, image.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", recipeLabel+"="+recipe))})
		if err != nil {
			return workerImage{}, err
		}
		// An image committed from a worker has the label too.
		images = slices.DeleteFunc(images, func(i image.Summary) bool { return i.Labels[nameLabel] != "" })
		if len(images) > 0 {
			found := oldest(images)
			return workerImage{found.ID, found.Labels[runnerLabel] == "true", found.RepoTags}, nil
		}
		built, err := b.commitImage(ctx, owner, baseID, recipe)
		if err != nil {
			return workerImage{}, e.explain("adapt the image "+name, err)
		}
		return built, nil
	})
}

// commitImage commits a container that is never started.
func (b *Backend) commitImage(ctx context.Context, owner, baseID, recipe string) (built workerImage, err error) {
	e := b.engine
	late, cancel := linger(ctx)
	defer cancel()
	scratch, err := e.api.ContainerCreate(late, &container.Config{Image: baseID, Entrypoint: []string{"/bin/sh"}},
		&container.HostConfig{NetworkMode: "none"}, nil, b.shape.platform, scratchPrefix(owner)+e.id+randomName())
	if err != nil {
		return built, err
	}
	defer func() { err = errors.Join(err, e.remove(late, scratch.ID)) }()

	if hasShell, err := e.hasFile(ctx, scratch.ID, "/bin/sh"); err != nil {
		return built, err
	} else if !hasShell {
		return built, errors.New("it has no /bin/sh: use an image with a POSIX shell")
	}
	for _, dir := range b.shape.runnerDirs {
		if built.hasRunner, err = e.hasFile(ctx, scratch.ID, path.Join(dir, "run.sh")); err != nil {
			return built, err
		} else if built.hasRunner {
			break
		}
	}
	if err := e.furnish(ctx, scratch.ID); err != nil {
		return built, err
	}
	committed, err := e.api.ContainerCommit(late, scratch.ID, container.CommitOptions{
		Comment: "PitCrew worker image",
		Config: &container.Config{Labels: map[string]string{
			recipeLabel: recipe, runnerLabel: strconv.FormatBool(built.hasRunner), nameLabel: "",
		}},
	})
	built.id = committed.ID
	return built, err
}

// furnish makes the folders, or opens up those that exist. What they hold stays.
func (e *engine) furnish(ctx context.Context, id string) error {
	dirs := []string{markerDir}
	switch stat, err := e.api.ContainerStatPath(ctx, id, toolCacheDir); {
	case err != nil && !cerrdefs.IsNotFound(err):
		return err
	case stat.Mode&fs.ModeSymlink == 0: // a folder would replace a link, and hide the tools behind it
		dirs = append(dirs, toolCacheDir)
	}

	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, dir := range dirs {
		if err := w.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: dir[1:] + "/", Mode: 0o777, ModTime: time.Now()}); err != nil {
			return fmt.Errorf("pack %s: %w", dir, err)
		}
	}
	if err := w.Close(); err != nil {
		return err
	}
	return e.api.CopyToContainer(ctx, id, "/", &archive, container.CopyToContainerOptions{})
}
