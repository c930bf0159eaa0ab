package docker

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/moby/sys/user"

	"github.com/pitcrew/pitcrew/internal/hostpath"
)

// fitted reports whether the worker image is particular to the options.
func (s shape) fitted() bool {
	return s.needsLayout() || s.ca != "" || len(s.host.Mounts)+len(s.host.Tmpfs)+len(s.verify) > 0
}

// fit adds what the options need to the container that a worker image is
// committed from, and completes its layout.
func (b *Backend) fit(ctx context.Context, id string, l layout) (layout, error) {
	e, s := b.engine, b.shape
	scratch, err := e.api.ContainerInspect(ctx, id)
	if err != nil {
		return l, err
	}
	if len(s.caches) > 0 {
		if err := e.findDu(ctx, id, scratch.Config); err != nil {
			return l, err
		}
	}
	runner, err := e.userOf(ctx, id, scratch.Config)
	if err != nil {
		return l, err
	}
	l.UID, l.GID, l.Home = runner.Uid, runner.Gid, runner.Home
	for _, c := range s.caches {
		l.Caches = append(l.Caches, c.Name)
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
		if c.Name != layersCache {
			owned = append(owned, l.expand(c.Path))
		}
	}
	if s.sidecar != nil {
		owned = append(owned, l.sharedDirs()...)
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
			if exists, err := e.hasFile(ctx, id, dir); err != nil {
				return nil, err
			} else if exists {
				break
			}
			missing = append(missing, dir)
		}
	}
	return missing, nil
}

// userOf finds a container's user as the engine will.
func (e *engine) userOf(ctx context.Context, id string, config *container.Config) (*user.ExecUser, error) {
	passwd, _, err := e.read(ctx, id, "/etc/passwd")
	if err != nil {
		return nil, err
	}
	groups, _, err := e.read(ctx, id, "/etc/group")
	if err != nil {
		return nil, err
	}
	runner, err := user.GetExecUser(config.User, &user.ExecUser{Home: "/"}, strings.NewReader(passwd), strings.NewReader(groups))
	if err != nil {
		return nil, fmt.Errorf("find its user: %w", err)
	}
	runner.Home = path.Join("/", cmp.Or(variableOf(config, "HOME"), runner.Home))
	return runner, nil
}

func (e *engine) findDu(ctx context.Context, id string, config *container.Config) error {
	for dir := range strings.SplitSeq(cmp.Or(variableOf(config, "PATH"), "/usr/local/bin:/usr/bin:/bin"), ":") {
		if found, err := e.hasFile(ctx, id, path.Join("/", dir, "du")); found || err != nil {
			return err
		}
	}
	return errors.New("it has no du, which measures caches: add coreutils or busybox to it, or remove the caches")
}

func variableOf(config *container.Config, name string) string {
	for _, variable := range config.Env {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}
