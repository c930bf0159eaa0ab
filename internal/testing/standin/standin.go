// Package standin builds a runner image out of the host's own programs, for
// the demo and for tests. It needs Linux, a Docker engine and no registry.
package standin

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strconv"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/client"

	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
)

// label holds an image's first tag. Images that are made from it inherit the label.
const label = "pitcrew.standin"

// Options describes an image. The zero value is one with a shell, a few tools and no runner.
type Options struct {
	// RunScript is the text of run.sh. Empty means none.
	RunScript string
	// RunnerDir holds run.sh, and anyone may write to it. Empty means /home/runner.
	RunnerDir string
	// User runs the containers. Empty means runner, whose id is 1001.
	User string
	// ShellOnly leaves out every tool but sh.
	ShellOnly bool
	// Programs maps paths in the image to programs on the host, which come with their libraries.
	Programs map[string]string
	// Files maps paths in the image to their text. They are executable, and belong to root.
	Files map[string]string
	// Links maps paths in the image to the targets of symbolic links.
	Links map[string]string
	// Changes are Dockerfile instructions, such as `ENTRYPOINT ["/bin/false"]`.
	Changes []string
	// Platform is what the image claims to be for, such as linux/arm64. Empty means the engine's.
	Platform string
	// Host is the address of the engine to load it into. Empty means that of NewClient.
	Host string
}

// An Image exists on an engine until it is removed.
type Image struct {
	// Tag is unique to this image, and names a registry that cannot exist.
	Tag string
	// Host is the address of the engine that holds it, for docker.Options.
	Host string

	api *client.Client
}

// NewClient returns a client of the engine that holds stand-in images: the one
// at DOCKER_HOST, or else at the default socket.
func NewClient() (*client.Client, error) { return clientOf("") }

func clientOf(host string) (*client.Client, error) {
	if host != "" {
		return client.NewClientWithOpts(client.WithHost(host), client.WithAPIVersionNegotiation())
	}
	return client.NewClientWithOpts(client.FromEnv, client.WithAPIVersionNegotiation())
}

// Build makes an image. Besides sh it has cat, df, du, env, id, ls, mkdir, rm, sleep, tail and touch.
func Build(ctx context.Context, opts Options) (*Image, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("the stand-in image is made of the host's programs, so it needs a Linux host")
	}
	opts.RunnerDir = cmp.Or(opts.RunnerDir, "/home/runner")
	root, err := rootFS(ctx, opts)
	if err != nil {
		return nil, fmt.Errorf("assemble the stand-in image: %w", err)
	}
	api, err := clientOf(opts.Host)
	if err != nil {
		return nil, err
	}
	built := &Image{Tag: "pitcrew.invalid/standin:" + strings.ToLower(rand.Text()), Host: api.DaemonHost(), api: api}
	changes := append([]string{
		"LABEL " + label + "=" + strconv.Quote(built.Tag), "ENV PATH=/usr/local/bin:/usr/bin:/bin", "USER " + cmp.Or(opts.User, "runner"),
	}, opts.Changes...)
	if err := built.load(ctx, root, image.ImportOptions{Changes: changes, Platform: opts.Platform}); err != nil {
		return nil, errors.Join(fmt.Errorf("load the stand-in image into the Docker engine at %s: %w", api.DaemonHost(), err), api.Close())
	}
	return built, nil
}

func (i *Image) load(ctx context.Context, root []byte, opts image.ImportOptions) error {
	reply, err := i.api.ImageImport(ctx, image.ImportSource{Source: bytes.NewReader(root), SourceName: "-"}, i.Tag, opts)
	if err != nil {
		return err
	}
	defer reply.Close()
	// A failure may come in the body of a successful reply.
	report, err := io.ReadAll(reply)
	if err != nil {
		return err
	}
	if _, err := i.api.ImageInspect(ctx, i.Tag); err != nil {
		return fmt.Errorf("%w: %s", err, bytes.TrimSpace(report))
	}
	return nil
}

// Close leaves the image on its engine, and drops the connection. Remove does not need it.
func (i *Image) Close() error { return i.api.Close() }

// Remove removes the image under all its tags, and the images that were made
// from it. Their containers must be gone.
func (i *Image) Remove(ctx context.Context) error {
	defer i.api.Close()
	// An image cannot go before those that were made from it, so each round takes one generation.
	for {
		images, err := dockerhost.ListImages(ctx, i.api, image.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", label+"="+i.Tag))})
		if err != nil {
			return fmt.Errorf("list stand-in images: %w", err)
		}
		var refusals []error
		for _, found := range images {
			if _, err := i.api.ImageRemove(ctx, found.ID, image.RemoveOptions{Force: true}); err != nil && !cerrdefs.IsNotFound(err) {
				refusals = append(refusals, fmt.Errorf("remove the stand-in image: %w", err))
			}
		}
		if len(refusals) == 0 || len(refusals) == len(images) {
			return errors.Join(refusals...)
		}
	}
}
