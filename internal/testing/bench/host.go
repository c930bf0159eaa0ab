package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/client"
	"github.com/docker/go-units"
	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/load"

	"github.com/pitcrew/pitcrew/internal/testing/standin"
)

// A host is what all scenarios share.
type host struct {
	engine *client.Client
	dir    string // holds every file that is written
	binary string
	image  *standin.Image
	// private is nil on the machine's own engine.
	private *privateEngine
	// networkKeys are the keys of a profile that say which network its workers join.
	networkKeys string
}

// newHost builds the workers' image.
func newHost(ctx context.Context, binary string) (_ *host, err error) {
	// Only the host's network reaches the simulator on loopback.
	h := &host{binary: binary, networkKeys: "docker: {network: host}"}
	h.engine, err = standin.NewClient()
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, h.close(ctx))
		}
	}()
	if _, err := h.engine.Ping(ctx); err != nil {
		return nil, err
	}
	h.dir, err = os.MkdirTemp("", "pitcrew-bench-")
	if err != nil {
		return nil, err
	}
	h.image, err = buildImage(ctx, "")
	return h, err
}

// describe says what the figures are measured on.
func (h *host) describe(ctx context.Context) (string, error) {
	engine, engineErr := h.engine.Info(ctx)
	cpus, cpuErr := cpu.InfoWithContext(ctx)
	busy, loadErr := load.AvgWithContext(ctx)
	if err := errors.Join(engineErr, cpuErr, loadErr); err != nil {
		return "", fmt.Errorf("describe this host: %w", err)
	}
	model := engine.Architecture
	if len(cpus) > 0 {
		model = cmp.Or(cpus[0].ModelName, model)
	}
	return fmt.Sprintf("%d CPUs (%s), %s, load average %.1f at the start\nLinux %s, Docker %s with %s, %s",
		engine.NCPU, model, units.BytesSize(float64(engine.MemTotal)), busy.Load1,
		engine.KernelVersion, engine.ServerVersion, engine.Driver, runtime.Version()), nil
}

func (h *host) containers(ctx context.Context) ([]container.Summary, error) {
	return h.engine.ContainerList(ctx, container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", label))})
}

func (h *host) remove(ctx context.Context, id string) error {
	return h.engine.ContainerRemove(ctx, id, container.RemoveOptions{Force: true, RemoveVolumes: true})
}

// sweep removes every container that is left, even if ctx has ended.
func (h *host) sweep(ctx context.Context) error {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	return await(ctx, "the containers to be removed", func() (bool, error) {
		left, err := h.containers(ctx)
		for _, c := range left {
			// A conflict means that it is being removed already.
			if refusal := h.remove(ctx, c.ID); !cerrdefs.IsNotFound(refusal) && !cerrdefs.IsConflict(refusal) {
				err = errors.Join(err, refusal)
			}
		}
		return len(left) == 0, err
	})
}

// close removes the image and the files, even if ctx has ended.
func (h *host) close(ctx context.Context) (err error) {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	if h.image != nil {
		err = h.image.Remove(ctx)
	}
	return errors.Join(err, os.RemoveAll(h.dir), h.engine.Close())
}
