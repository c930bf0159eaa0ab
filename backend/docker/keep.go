package docker

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/go-units"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
)

var _ backend.Keeper = (*Backend)(nil)

// A worker's kept files are an image, which is committed from its container, and its anonymous volumes. The image's
// labels are the record, so it is made first and removed last. A container that never starts holds the volumes
// while the worker is destroyed, and has the settings for a shell.
//
// Keeping the worker's own container would be quicker. But that would hold its caches, which could not be evicted.
const keptRepo = "pitcrew.invalid/kept"

func keptTag(worker string) string { return keptRepo + ":" + worker }

func keptContainerName(worker string) string { return worker + ".kept" }

// registrationFiles are what the runner unpacks its JIT config to, in its folder. It deletes them only after a
// job that ends in the normal way.
var registrationFiles = []string{".runner", ".runner_migrated", ".credentials", ".credentials_migrated", ".credentials_rsaparams"}

// Keep copies what the worker's container has written, which takes as long as `docker commit`. It keeps one
// worker at a time. Caches, mounts, tmpfs folders and a sidecar's own files are not kept.
func (b *Backend) Keep(ctx context.Context, req backend.KeepRequest) error {
	e := b.engine
	w, err := e.findWorker(ctx, req.Name)
	if err != nil {
		return err
	}
	if err := e.keeping.Acquire(ctx, 1); err != nil {
		return err
	}
	defer e.keeping.Release(1)
	if _, err := e.findKept(ctx, w.name); !isGone(err) {
		return err
	}

	found, _, err := e.api.ContainerInspectWithRaw(ctx, w.id, true)
	if err != nil {
		return e.explainWorker("inspect", w.name, err)
	}
	if found.State.Running {
		return fmt.Errorf("%s is still running", w.name)
	}
	if err := e.checkRoomToKeep(ctx, found.SizeRw, req.LeaveFree); err != nil {
		return err
	}
	runnerDirs := found.Config.Cmd
	if err := e.emptyRegistration(ctx, w, runnerDirs); err != nil {
		return e.explain("remove the runner's credentials", err)
	}

	volumes := ownVolumes(found.Mounts, w.reserved)
	imageID, err := e.commit(ctx, w.id, container.CommitOptions{
		Reference: keptTag(w.name),
		Comment:   "PitCrew: the files of a failed job",
		Config:    &container.Config{Labels: keptLabels(w, volumes, time.Now(), req.Until), Env: blankedSettings(found.Config.Env)},
	})
	if err != nil {
		return e.explain("commit "+w.name, err)
	}
	e.disk.changed.Store(true)
	graceCtx, cancel := withGrace(ctx)
	defer cancel()
	_, err = e.api.ContainerCreate(graceCtx, keptConfig(imageID, runnerDirs), keptHostConfig(found.HostConfig, volumes), nil, nil, keptContainerName(w.name))
	if err != nil {
		return errors.Join(e.explain("create "+keptContainerName(w.name), err), b.RemoveKept(graceCtx, w.name))
	}
	return nil
}

// checkRoomToKeep returns ErrNoRoom unless the disk can take a copy of a container's layer, whose size may be
// unknown. A disk that cannot be measured counts as roomy, as it does for a manager.
func (e *engine) checkRoomToKeep(ctx context.Context, layerSize *int64, leaveFree int64) error {
	needed := leaveFree
	if layerSize != nil {
		needed += max(*layerSize, 0)
	}
	free, err := e.freeDisk(ctx, true)
	if err == nil && free < needed {
		return fmt.Errorf("%w: the disk has %s free, and needs %s", backend.ErrNoRoom, units.BytesSize(float64(free)), units.BytesSize(float64(needed)))
	}
	return nil
}

// emptyRegistration replaces the runner's registration and credentials with empty files.
// The engine cannot delete a file in a container that has exited.
func (e *engine) emptyRegistration(ctx context.Context, w *worker, runnerDirs []string) error {
	var empty []archiveEntry
	for _, dir := range runnerDirs {
		for _, name := range registrationFiles {
			file := path.Join(dir, name)
			exists, err := e.hasFile(ctx, w.id, file)
			if err != nil {
				return err
			}
			if exists {
				empty = append(empty, fileEntry(file, ""))
			}
		}
	}
	if len(empty) == 0 {
		return nil
	}
	return e.writeFiles(ctx, w.id, empty)
}

// ownVolumes returns the volumes that would go with a worker, such as the folders that it shares with its sidecar.
func ownVolumes(mounts []container.MountPoint, reserved reservation) []mount.Mount {
	var own []mount.Mount
	for _, m := range mounts {
		_, isCache := reserved.Copies[m.Name]
		if m.Type == mount.TypeVolume && !isCache {
			own = append(own, mount.Mount{Type: mount.TypeVolume, Source: m.Name, Target: m.Destination, VolumeOptions: &mount.VolumeOptions{NoCopy: true}})
		}
	}
	return own
}

// keptLabels returns the labels that a kept image has besides, or in place of, its worker's. Its containers inherit them.
func keptLabels(w *worker, volumes []mount.Mount, since, until time.Time) map[string]string {
	var names []string
	for _, v := range volumes {
		names = append(names, v.Source)
	}
	return map[string]string{
		keptLabel:        w.name,
		keptOwnerLabel:   w.owner,
		keptSinceLabel:   since.UTC().Format(time.RFC3339Nano),
		keptUntilLabel:   until.UTC().Format(time.RFC3339),
		keptVolumesLabel: strings.Join(names, " "),
		// With these, a container would pass for one of the owner's, and would hold devices and caches.
		dockerhost.OwnerLabel: "",
		reservationLabel:      "",
		networkLabel:          "",
	}
}

// blankedSettings returns an empty value for each variable that was meant for worker.sh. A hook's text may hold a secret.
func blankedSettings(env []string) []string {
	var blanked []string
	for _, variable := range env {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "PITCREW_") {
			blanked = append(blanked, name+"=")
		}
	}
	return blanked
}

// keptHostConfig returns a worker's limits and restrictions, with no network, device or folder of the host.
// A shell in kept files runs programs that the job could have replaced.
func keptHostConfig(worker *container.HostConfig, volumes []mount.Mount) *container.HostConfig {
	return &container.HostConfig{
		NetworkMode: "none", Mounts: volumes, Init: new(true), LogConfig: container.LogConfig{Type: "none"},
		Runtime: worker.Runtime, SecurityOpt: worker.SecurityOpt, CapAdd: worker.CapAdd, CapDrop: worker.CapDrop,
		GroupAdd: worker.GroupAdd, ShmSize: worker.ShmSize, Tmpfs: worker.Tmpfs, OomScoreAdj: worker.OomScoreAdj,
		Resources: container.Resources{
			Memory: worker.Memory, MemorySwap: worker.MemorySwap, NanoCPUs: worker.NanoCPUs, PidsLimit: worker.PidsLimit, Ulimits: worker.Ulimits,
		},
	}
}
