package docker

import (
	"archive/tar"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/backend/hostpath"
)

// needsCustomImage reports whether the worker image depends on the options.
func (s workerSettings) needsCustomImage() bool {
	return s.needsLayout() || s.ca != "" || len(s.host.Mounts)+len(s.host.Tmpfs)+len(s.verify) > 0
}

// customize adds what the options need to the container that a worker image is
// committed from, and returns its layout.
func (b *Backend) customize(ctx context.Context, id string, found imageContents) (imageLayout, error) {
	e, s := b.engine, b.settings
	l := imageLayout{UID: found.user.uid, GID: found.user.gid, Home: found.user.home, RunnerDir: found.runnerDir}
	if len(s.caches) > 0 {
		if err := e.findCacheTools(ctx, id, found); err != nil {
			return l, err
		}
	}
	for _, c := range s.caches {
		l.Caches = append(l.Caches, c.Name)
	}
	if s.sidecar != nil {
		l.Shared = s.sharedDirs(found)
	}

	if s.mirrorDir != "" {
		node, err := e.addRelay(ctx, id, l.RunnerDir)
		if err != nil {
			return l, err
		}
		l.RelayNode = node
	}

	entries, err := b.mountPoints(ctx, id, l)
	if err != nil {
		return l, err
	}
	if s.ca != "" {
		trusted, err := e.caFiles(ctx, id, s.ca)
		if err != nil {
			return l, err
		}
		entries = append(entries, trusted...)
	}
	slices.SortStableFunc(entries, func(a, b archiveEntry) int { return strings.Compare(a.Name, b.Name) })
	return l, e.writeFiles(ctx, id, entries)
}

// mountPoints returns the folders that things are mounted on or under. A new volume takes
// the owner of the image's folder, and the engine would give missing parents to root.
func (b *Backend) mountPoints(ctx context.Context, id string, l imageLayout) (entries []archiveEntry, err error) {
	e, s := b.engine, b.settings
	var owned, mounted []string
	for _, c := range s.caches {
		if !c.belongsToSidecar() {
			owned = append(owned, l.expand(c.Path))
		}
	}
	if s.sidecar != nil {
		owned = append(owned, slices.DeleteFunc(slices.Clone(l.Shared), func(dir string) bool { return dir == tempDir })...)
		entries = append(entries, archiveEntry{Header: tar.Header{Typeflag: tar.TypeSymlink, Name: standardSocket, Linkname: sharedSocket, Mode: 0o777}})
	}
	for key, target := range s.targets() {
		// The runner keeps its registration there.
		if hostpath.Within(l.RunnerDir, l.expand(target)) {
			return nil, fmt.Errorf("%s is %q, which holds the runner's own folder: use another", key, target)
		}
		mounted = append(mounted, l.expand(target))
	}
	dirs, err := e.missingParents(ctx, id, slices.Concat(owned, mounted))
	if err != nil {
		return nil, err
	}
	for _, dir := range owned {
		target, _, err := e.resolveLink(ctx, id, dir)
		if err != nil {
			return nil, err
		}
		dirs = append(dirs, target)
	}
	// The engine gives a tmpfs the mode of the folder that it covers.
	for dir := range s.host.Tmpfs {
		target, _, err := e.resolveLink(ctx, id, dir)
		if err != nil {
			return nil, err
		}
		entries = append(entries, archiveEntry{Header: tar.Header{Typeflag: tar.TypeDir, Name: target, Mode: 0o1777}})
	}
	for _, dir := range dirs {
		entries = append(entries, archiveEntry{Header: tar.Header{Typeflag: tar.TypeDir, Name: dir, Mode: 0o755, Uid: l.UID, Gid: l.GID}})
	}
	return entries, nil
}

func (e *engine) missingParents(ctx context.Context, id string, paths []string) (missing []string, err error) {
	for _, name := range paths {
		for dir := path.Dir(name); dir != "/" && !slices.Contains(missing, dir); dir = path.Dir(dir) {
			exists, err := e.hasFile(ctx, id, dir)
			if err != nil {
				return nil, err
			}
			if exists {
				break
			}
			missing = append(missing, dir)
		}
	}
	return missing, nil
}

// findCacheTools checks that an image has the programs that look after caches.
func (e *engine) findCacheTools(ctx context.Context, id string, found imageContents) error {
	for _, tool := range []struct{ name, use string }{{"du", "measures caches"}, {"chown", "makes the runner's user own the caches"}} {
		exists, err := e.hasProgram(ctx, id, found.variable("PATH"), tool.name)
		if err != nil {
			return err
		}
		if !exists {
			return fmt.Errorf("it has no %s, which %s: add coreutils or busybox to it, or remove the caches", tool.name, tool.use)
		}
	}
	return nil
}
