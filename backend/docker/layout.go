package docker

import (
	"archive/tar"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/moby/sys/user"
)

// A layout is what a worker image was fitted for. It is kept in a label, so
// that any process can make a worker from the image's id alone.
type layout struct {
	UID       int      `json:"uid,omitempty"`
	GID       int      `json:"gid,omitempty"`
	Home      string   `json:"home,omitempty"`
	RunnerDir string   `json:"runner_dir,omitempty"`
	Caches    []string `json:"caches,omitempty"`  // their names
	Sidecar   string   `json:"sidecar,omitempty"` // its image's id
}

// asLabel is empty for the zero value.
func asLabel[T layout | holding](value T) string {
	text, _ := json.Marshal(value) // both are plain data
	if string(text) == "{}" {
		return ""
	}
	return string(text)
}

func layoutIn(labels map[string]string) (l layout) {
	_ = json.Unmarshal([]byte(labels[layoutLabel]), &l) // an image with no such label has the zero layout
	return l
}

func (e *engine) layoutOf(ctx context.Context, imageID string) (layout, error) {
	if known, ok := e.layouts.Load(imageID); ok {
		return known.(layout), nil
	}
	found, err := e.api.ImageInspect(ctx, imageID)
	if err != nil {
		return layout{}, e.explainImage("inspect the worker image", err)
	}
	var l layout
	if found.Config != nil {
		l = layoutIn(found.Config.Labels)
	}
	e.layouts.Store(imageID, l)
	return l, nil
}

// expand replaces a leading tilde by the home of the runner's user.
func (l layout) expand(dir string) string {
	if rest, ok := strings.CutPrefix(dir, "~/"); ok {
		return path.Join(l.Home, rest)
	}
	return dir
}

// sharedDirs are those that the runner names to its daemon, which must have them at the same paths.
func (l layout) sharedDirs() []string {
	return []string{socketDir, path.Join(l.RunnerDir, "_work"), path.Join(l.RunnerDir, "externals")}
}

func (s shape) needsLayout() bool { return len(s.caches) > 0 || s.sidecar != nil }

// fitted reports whether the worker image is particular to the options.
func (s shape) fitted() bool {
	return s.needsLayout() || s.ca != "" || len(s.host.Mounts)+len(s.host.Tmpfs)+len(s.verify) > 0
}

// fit adds what the options need to the container that a worker image is
// committed from, and completes its layout. A new volume takes the owner of the
// image's folder, and the engine would give missing parents to root.
func (b *Backend) fit(ctx context.Context, id string, l layout) (layout, error) {
	e, s := b.engine, b.shape
	runner, err := e.userOf(ctx, id)
	if err != nil {
		return l, err
	}
	l.UID, l.GID, l.Home = runner.Uid, runner.Gid, runner.Home

	var nodes []node
	var owned, mounted []string
	for _, c := range s.caches {
		if l.Caches = append(l.Caches, c.Name); c.Name != layersCache {
			owned = append(owned, l.expand(c.Path))
		}
	}
	if s.sidecar != nil {
		owned = append(owned, l.sharedDirs()...)
		nodes = append(nodes, node{Header: tar.Header{Typeflag: tar.TypeSymlink, Name: standardSocket, Linkname: sharedSocket, Mode: 0o777}})
	}
	for key, target := range s.targets() {
		// The runner keeps its registration there.
		if within(l.RunnerDir, l.expand(target)) {
			return l, fmt.Errorf("%s is %q, which holds the runner's own folder: use another", key, target)
		}
		mounted = append(mounted, l.expand(target))
	}
	dirs, err := e.missingParents(ctx, id, slices.Concat(owned, mounted))
	if err != nil {
		return l, err
	}
	for _, dir := range owned {
		target, _, err := e.follow(ctx, id, dir)
		if err != nil {
			return l, err
		}
		dirs = append(dirs, target)
	}
	// The engine gives a tmpfs the mode of the folder that it covers.
	for dir := range s.host.Tmpfs {
		target, _, err := e.follow(ctx, id, dir)
		if err != nil {
			return l, err
		}
		nodes = append(nodes, node{Header: tar.Header{Typeflag: tar.TypeDir, Name: target, Mode: 0o1777}})
	}
	for _, dir := range dirs {
		nodes = append(nodes, node{Header: tar.Header{Typeflag: tar.TypeDir, Name: dir, Mode: 0o755, Uid: l.UID, Gid: l.GID}})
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
func (e *engine) userOf(ctx context.Context, id string) (*user.ExecUser, error) {
	found, err := e.api.ContainerInspect(ctx, id)
	if err != nil {
		return nil, err
	}
	passwd, _, err := e.read(ctx, id, "/etc/passwd")
	if err != nil {
		return nil, err
	}
	groups, _, err := e.read(ctx, id, "/etc/group")
	if err != nil {
		return nil, err
	}
	runner, err := user.GetExecUser(found.Config.User, &user.ExecUser{Home: "/"}, strings.NewReader(passwd), strings.NewReader(groups))
	if err != nil {
		return nil, fmt.Errorf("find its user: %w", err)
	}
	for _, variable := range found.Config.Env {
		if home, ok := strings.CutPrefix(variable, "HOME="); ok && home != "" {
			runner.Home = home
		}
	}
	runner.Home = path.Join("/", runner.Home)
	return runner, nil
}
