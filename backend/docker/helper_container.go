package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/pkg/stdcopy"
)

// A helperCommand is a short command, such as du or chown, that runs in a container of its own.
type helperCommand struct {
	command      []string
	user         string
	capabilities []string
	mounts       []mount.Mount
}

// duCommand measures the folders that are added to it.
func duCommand() helperCommand {
	return helperCommand{command: []string{"du", "-sk"}, user: "0:0", capabilities: []string{"DAC_OVERRIDE"}}
}

// addFolder mounts a folder, and adds its path to the command's arguments.
func (cmd *helperCommand) addFolder(m mount.Mount) {
	cmd.command = append(cmd.command, m.Target)
	cmd.mounts = append(cmd.mounts, m)
}

// addVolume is addFolder for a named volume. If that has just been removed, the engine makes it again with the labels.
func (cmd *helperCommand) addVolume(name string, labels map[string]string, readOnly bool) {
	cmd.addFolder(mount.Mount{
		Type: mount.TypeVolume, Source: name, Target: path.Join(markerDir, name),
		ReadOnly: readOnly, VolumeOptions: &mount.VolumeOptions{NoCopy: true, Labels: labels},
	})
}

// runHelper returns the output of a command, which runs with no network and few rights. If this process dies, the
// engine removes a container that has started, and removeOldScratch removes one that has not.
func (e *engine) runHelper(ctx context.Context, img helperImage, cmd helperCommand) (answer string, err error) {
	const maxAnswer = 1 << 20
	graceCtx, cancel := withGrace(ctx)
	defer cancel()

	name := e.scratchName(img.owner)
	created, err := e.api.ContainerCreate(graceCtx, &container.Config{
		Image: img.id, Entrypoint: cmd.command, User: cmd.user, WorkingDir: "/",
		Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
	}, &container.HostConfig{
		AutoRemove: true, NetworkMode: "none", CapDrop: []string{"ALL"}, CapAdd: cmd.capabilities, SecurityOpt: []string{"no-new-privileges"},
		LogConfig: container.LogConfig{Type: "none"}, Mounts: cmd.mounts,
		Resources: container.Resources{Memory: 256 << 20, PidsLimit: new(int64(32))},
	}, nil, nil, name)
	if err != nil {
		// By name, as a create whose answer is lost may have succeeded.
		return "", errors.Join(err, e.removeContainer(graceCtx, name))
	}
	// The engine reports a container as missing shortly before it has finished removing it. Only a wait that began
	// earlier learns when the removal is complete.
	removed, waitFailed := e.api.ContainerWait(graceCtx, created.ID, container.WaitConditionRemoved)
	defer func() {
		if failed := e.removeContainer(graceCtx, name); failed != nil {
			err = errors.Join(err, failed)
			cancel()
		}
		select {
		case <-removed:
		case <-waitFailed: //nolint:errcheck // removeContainer has said whether it is gone
		}
	}()
	conn, err := e.startAttached(ctx, newHandle(created.ID, name), false)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, conn.Close)()
	var output strings.Builder
	_, err = stdcopy.StdCopy(&output, io.Discard, io.LimitReader(conn.Reader, maxAnswer))
	return output.String(), err
}

// A helperImage is an image to run helper commands in, and the owner who resolved it.
type helperImage struct{ owner, id string }

// parseDU returns the bytes that the output of du -sk gives for a folder.
func parseDU(table, dir string) (int64, error) {
	before, _, found := strings.Cut(table, "\t"+dir+"\n")
	kib, err := strconv.ParseUint(before[strings.LastIndex(before, "\n")+1:], 10, 53)
	if !found || err != nil {
		return 0, fmt.Errorf("the image's du printed %.200q", table)
	}
	return int64(kib) << 10, nil
}
