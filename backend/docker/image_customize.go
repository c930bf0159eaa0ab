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

// fitted reports whether the worker image is particular to the options.
func (s shape) fitted() bool {
	return s.needsLayout() || s.ca != "" || len(s.host.Mounts)+len(s.host.Tmpfs)+len(s.verify) > 0
}

// fit adds what the options need to the container that a worker image is
// committed from, and returns its layout.
func (b *Backend) fit(ctx context.Context, id string, found contents) (layout, error) {
	e, s := b.engine, b.shape
	l := layout{UID: found.user.uid, GID: found.user.gid, Home: found.user.home, RunnerDir: found.runnerDir}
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

	nodes, err := b.mountPoints(ctx, id, l)
	if err != nil {
		return l, err
	}
	if s.ca != "" {
		trusted, err := e.trusting(ctx, id, s.ca)
		if err != nil {
			return l, err
		}
		nodes = append(nodes, trusted...)
	}
	slices.SortStableFunc(nodes, func(a, b node) int { return strings.Compare(a.Name, b.Name) })
	return l, e.write(ctx, id, nodes)
}

// mountPoints returns the folders that things are mounted on or under. A new volume takes
// the owner of the image's folder, and the engine would give missing parents to root.
func (b *Backend) mountPoints(ctx context.Context, id string, l layout) (nodes []node, err error) {
	e, s := b.engine, b.shape
	var owned, mounted []string
	for _, c := range s.caches {
		if !c.isSidecars() {
			owned = append(owned, l.expand(c.Path))
		}
	}
	if s.sidecar != nil {
		owned = append(owned, slices.DeleteFunc(slices.Clone(l.Shared), func(dir string) bool { return dir == tempDir })...)
		nodes = append(nodes, node{Header: tar.Header{Typeflag: tar.TypeSymlink, Name: standardSocket, Linkname: sharedSocket, Mode: 0o777}})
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
		target, _, err := e.follow(ctx, id, dir)
		if err != nil {
			return nil, err
		}
		dirs = append(dirs, target)
	}
	// The engine gives a tmpfs the mode of the folder that it covers.
	for dir := range s.host.Tmpfs {
		target, _, err := e.follow(ctx, id, dir)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, node{Header: tar.Header{Typeflag: tar.TypeDir, Name: target, Mode: 0o1777}})
	}
	for _, dir := range dirs {
		nodes = append(nodes, node{Header: tar.Header{Typeflag: tar.TypeDir, Name: dir, Mode: 0o755, Uid: l.UID, Gid: l.GID}})
	}
	return nodes, nil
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
func (e *engine) findCacheTools(ctx context.Context, id string, found contents) error {
	for _, tool := range []struct{ name, use string }{{"du", "measures caches"}, {"chown", "gives caches to the runner's user"}} {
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
