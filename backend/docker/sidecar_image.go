package docker

import (
	"archive/tar"
	"context"
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strconv"

	"github.com/docker/docker/api/types/container"

	"github.com/pitcrew/pitcrew/backend"
)

//go:embed sidecar_image.sh
var sidecarImageScript string

const privilegeWarning = "docker.sidecar.privileged lets any job become root on the Docker engine's host, " +
	"and read PitCrew's credentials and other jobs' files there: run only workflows that you trust, or remove the key"

// pinSidecar pulls the image that the sidecar's is made from. It returns the zero value if there is no sidecar.
func (b *Backend) pinSidecar(ctx context.Context, req backend.ResolveRequest) (pinnedImage, error) {
	if b.settings.sidecar == nil {
		return pinnedImage{}, nil
	}
	image, err := b.pinImage(ctx, b.settings.sidecar.image, req)
	if err != nil {
		return image, fmt.Errorf("docker.sidecar.image: %w", err)
	}
	if b.settings.sidecar.mode == privileged {
		image.warnings = append(slices.Clone(image.warnings), privilegeWarning)
	}
	return image, nil
}

// sidecarImage finds or makes the image that sidecars run: the daemon's, with all
// that would otherwise be done at each start. It is empty if there is no sidecar.
func (b *Backend) sidecarImage(ctx context.Context, req backend.ResolveRequest, runnerName, runnerImageID, daemonImageID string) (string, error) {
	e, s := b.engine, b.settings
	if s.sidecar == nil {
		return "", nil
	}
	key := digest(slices.Concat([]string{recipeVersion, string(s.sidecar.mode), daemonImageID, runnerImageID, s.platformName(), s.ca}, s.runnerDirs, s.toolCacheEnv(), s.mirrorRecipe())...)
	return e.findOrMakeImage(ctx, req, key, "preparing the Docker daemon's image", func(tag string) (id string, err error) {
		err = b.withScratch(ctx, req.Owner, idleConfig(runnerImageID), func(runner string) error {
			found, err := b.contentsOf(ctx, runner)
			if err == nil && s.sidecar.mode == rootless {
				err = checkRootlessRunner(found.user.uid, found.user.gid)
			}
			if err != nil {
				return e.explain("adapt the image "+runnerName, err)
			}
			id, err = b.commitSidecar(ctx, req.Owner, daemonImageID, tag, runnerFiles{runner, found})
			if err != nil {
				return e.explain("adapt docker.sidecar.image "+s.sidecar.image, err)
			}
			return nil
		})
		return id, err
	})
}

// runnerFiles is a container of a profile's image, and what it holds.
type runnerFiles struct {
	container string
	imageContents
}

func (b *Backend) commitSidecar(ctx context.Context, owner, daemonImageID, tag string, runner runnerFiles) (imageID string, err error) {
	e := b.engine
	config := &container.Config{
		Image: daemonImageID, User: "0:0", Entrypoint: []string{"/bin/sh", "-c", sidecarImageScript, "pitcrew"},
		Cmd: []string{daemonAccount, strconv.Itoa(daemonID), strconv.Itoa(daemonID + lastInnerID), rootlessHome, rootlessDataDir, rootOnlyDir},
	}
	err = b.withScratch(ctx, owner, config, func(id string) error {
		if err := b.fillSidecar(ctx, id, runner); err != nil {
			return err
		}
		if b.settings.sidecar.mode == rootless {
			if err := e.runToEnd(ctx, id); err != nil {
				return err
			}
		}
		imageID, err = e.commit(ctx, id, container.CommitOptions{
			Comment: "PitCrew sidecar image", Reference: tag,
			Config: &container.Config{Labels: map[string]string{basesLabel: daemonImageID}},
		})
		return err
	})
	return imageID, err
}

// fillSidecar adds files to the container that a sidecar's image is committed from.
func (b *Backend) fillSidecar(ctx context.Context, id string, runner runnerFiles) error {
	e, s := b.engine, b.settings
	inspected, err := e.api.ContainerInspect(ctx, id)
	if err != nil {
		return err
	}
	for _, program := range []string{"dockerd", "docker"} {
		exists, err := e.hasProgram(ctx, id, imageContents{env: inspected.Config.Env}.variable("PATH"), program)
		if err != nil {
			return err
		}
		if !exists {
			return fmt.Errorf("it has no %s: use an image such as %s", program, s.sidecar.mode.defaultImage())
		}
	}

	// The daemon makes the folders that a job mounts and that are missing. A rootless one can do so only in the runner's.
	var entries []archiveEntry
	for _, dir := range []string{runner.user.home, runner.runnerDir, runner.toolCache()} {
		if dir != "/" {
			entries = append(entries, archiveEntry{Header: tar.Header{Typeflag: tar.TypeDir, Name: dir, Mode: 0o755, Uid: runner.user.uid, Gid: runner.user.gid}})
		}
	}
	if s.sidecar.mode == rootless {
		entries = append(entries, fileEntry("/etc/subuid", subordinateIDs(runner.user.uid)), fileEntry("/etc/subgid", subordinateIDs(runner.user.gid)))
	}
	if s.ca != "" {
		trusted, err := e.caFiles(ctx, id, s.ca)
		if err != nil {
			return err
		}
		entries = append(entries, trusted...)
	}
	if err := e.writeFiles(ctx, id, entries); err != nil {
		return err
	}
	if !runner.hasExternals {
		return nil
	}
	// A job's container gets its node from here.
	externals := path.Join(runner.runnerDir, externalsDir)
	if err := e.copyFolder(ctx, runner.container, id, externals); err != nil || s.mirrorDir == "" {
		return err
	}
	_, err = e.addShims(ctx, id, externals)
	return err
}
