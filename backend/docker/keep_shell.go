package docker

import (
	"context"
	"fmt"

	"github.com/docker/docker/api/types/container"

	"github.com/pitcrew/pitcrew/backend"
)

// keptScript is the main process beside a shell in kept files. Its arguments are the folders that may hold the
// runner. It ends with its input.
const keptScript = `for dir do cd "$dir" 2>/dev/null && break; done
cd ` + workDir + ` 2>/dev/null
echo ` + launchedMark + `
while read -r _; do :; done`

func keptConfig(imageID string, runnerDirs []string) *container.Config {
	config := shellConfig(imageID, keptScript, runnerDirs)
	config.StdinOnce = true
	return config
}

// OpenKept runs a command in a new container of the kept files, in the runner's work folder. The
// engine removes that container when this process's connection to it ends, however that happens.
func (b *Backend) OpenKept(ctx context.Context, req backend.ShellRequest) (status int, err error) {
	e := b.engine
	kept, err := e.findKept(ctx, req.Name)
	if err != nil {
		return 0, err
	}
	kept.HostConfig.AutoRemove = true
	name := keptContainerName(req.Name) + "." + randomName()
	graceCtx, cancel := withGrace(ctx)
	defer cancel()
	created, err := e.api.ContainerCreate(graceCtx, keptConfig(kept.Image, kept.Config.Cmd), kept.HostConfig, nil, nil, name)
	if err != nil {
		return 0, e.explainWorker("open the kept files of", req.Name, err)
	}
	defer e.removeContainer(graceCtx, created.ID) //nolint:errcheck // it goes by itself, or with RemoveKept

	w := newHandle(created.ID, name)
	conn, err := e.startAttached(ctx, w, true)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, conn.Close)()
	if err := sendAndAwaitMark(conn, "", launchedMark); err != nil {
		return 0, fmt.Errorf("start /bin/sh in the kept files of %s: %w", req.Name, err)
	}
	return e.openShell(ctx, w, req)
}

// findKept returns the container that holds a worker's kept files, or ErrNotFound.
func (e *engine) findKept(ctx context.Context, name string) (container.InspectResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	found, err := e.api.ContainerInspect(ctx, keptContainerName(name))
	if err != nil {
		return found, e.explainWorker("find the kept files of", name, err)
	}
	if found.Config.Labels[keptLabel] != name {
		return found, fmt.Errorf("find the kept files of %s: %w", name, backend.ErrNotFound)
	}
	return found, nil
}
