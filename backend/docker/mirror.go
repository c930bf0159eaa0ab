package docker

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"github.com/pitcrew/pitcrew/internal/mirror/scripts"
)

// withoutMirror returns a backend whose workers do not use the mirror.
func (b *Backend) withoutMirror() *Backend {
	plain := *b
	plain.settings.mirrorDir = ""
	return &plain
}

// noMirrorWarning continues with the cause.
const noMirrorWarning = "jobs download from GitHub and not from the mirror, because "

// whyNoMirror is empty if workers can reach the mirror's sockets, or are not meant to. The image is one that they may run.
func (b *Backend) whyNoMirror(ctx context.Context, owner, imageID string) (string, error) {
	const wayOut = ": set `mirror: off` in the profile to hide this warning"
	s := b.settings
	if s.mirrorDir == "" {
		return "", nil
	}
	info, err := b.engine.cachedInfo(ctx)
	if err != nil {
		return "", err
	}
	switch {
	case !sharesKernel(b.engine.host, info):
		return noMirrorWarning + "the Docker engine is on another machine or in a VM" + wayOut, nil
	case strings.Contains(s.host.Runtime, "runsc") || strings.Contains(s.host.Runtime, "kata"):
		return noMirrorWarning + "docker.runtime does not let workers use the host's sockets" + wayOut, nil
	}
	shared, err := b.canMountMirror(ctx, owner, imageID)
	if err != nil || shared {
		return "", err
	}
	return noMirrorWarning + "the Docker engine cannot mount " + s.mirrorDir + ": give the manager a state_dir that has the same path on the engine's host", nil
}

// sharesKernel reports whether a container could use a socket of this process. Only Linux has the file that it reads.
func sharesKernel(host string, info *engineInfo) bool {
	release, err := os.ReadFile("/proc/sys/kernel/osrelease")
	return err == nil && strings.HasPrefix(host, "unix://") && strings.TrimSpace(string(release)) == info.version.KernelVersion
}

// canMountMirror tries it with a container. The manager may be in a container itself, or the engine may run as another user.
func (b *Backend) canMountMirror(ctx context.Context, owner, imageID string) (bool, error) {
	e, dir := b.engine, b.settings.mirrorDir
	if _, known := e.mountableDirs.Load(dir); known {
		return true, nil
	}
	// A folder would be taken for a worker's, if this process were killed before it removed it.
	file, err := os.CreateTemp(dir, ".probe")
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil // no mirror has run yet, and this is the image that its workers will most likely need
	}
	if err != nil {
		return false, nil // no worker could get a folder there either
	}
	probe := file.Name()
	defer os.Remove(probe)
	defer file.Close()

	config := &container.Config{Image: imageID, Entrypoint: []string{"/bin/sh", "-c", ":"}}
	mounts := []mount.Mount{{Type: mount.TypeBind, Source: probe, Target: scripts.SocketMount, ReadOnly: true}}
	err = b.withScratch(ctx, owner, config, func(id string) error { return e.runToEnd(ctx, id) }, mounts...)
	switch {
	case err == nil:
		e.mountableDirs.Store(dir, true)
		return true, nil
	case cerrdefs.IsInvalidArgument(err) && strings.Contains(err.Error(), "mount"), strings.Contains(err.Error(), probe):
		return false, nil
	}
	return false, e.explain("try to mount the mirror's folder", err)
}

// mountMirror gives a worker its folder of the mirror, and has it start the relay. It does nothing if there is no such folder.
func (s workerSettings) mountMirror(config *container.Config, host *container.HostConfig, l imageLayout, name string) {
	if s.mirrorDir == "" || l.RelayNode == "" {
		return
	}
	dir := filepath.Join(s.mirrorDir, name)
	archives, err := filepath.EvalSymlinks(filepath.Join(dir, scripts.ActionsDir))
	if err != nil {
		return
	}
	host.Mounts = append(slices.Clone(host.Mounts),
		mount.Mount{Type: mount.TypeBind, Source: filepath.Join(dir, scripts.SocketDir), Target: scripts.SocketMount, ReadOnly: true},
		mount.Mount{Type: mount.TypeBind, Source: archives, Target: scripts.ActionsMount, ReadOnly: true},
	)
	config.Env = append(config.Env, "PITCREW_RELAY_NODE="+l.RelayNode, "PITCREW_RELAY_SHARED="+shellFlag(s.sidecar != nil))
}
