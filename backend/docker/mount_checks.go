package docker

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
	"github.com/pitcrew/pitcrew/internal/backend/hostpath"
)

// A pathGroup is a group of paths that no worker may see, and what they hold.
type pathGroup struct {
	what  string
	paths []hostpath.Path
}

// protectedPaths lists what no worker may see, for an engine at an address. dataRoot may be empty.
func (s workerSettings) protectedPaths(host, dataRoot string) []pathGroup {
	sockets := []string{"/host_mnt"} // Docker Desktop's second way to the Mac's files
	if address, err := url.Parse(host); err == nil && address.Scheme != "tcp" {
		sockets = append(sockets, address.Path)
	}
	for _, name := range []string{"docker.sock", "docker", "containerd", "podman", "user", "host-services"} {
		sockets = append(sockets, "/run/"+name, "/var/run/"+name)
	}
	if home, err := os.UserHomeDir(); err == nil {
		for _, name := range []string{".docker", ".colima", ".config/colima", ".lima", ".orbstack", ".rd", "Library/Containers/com.docker.docker"} {
			sockets = append(sockets, filepath.Join(home, name))
		}
	}
	return []pathGroup{
		{"the Docker socket", hostpath.ResolveAll(sockets)},
		{"PitCrew's credentials or state", hostpath.ResolveAll(s.private)},
		{"Docker's logins and keys", hostpath.ResolveAll(dockerhost.CredentialDirs())},
		{"the Docker engine's data", hostpath.ResolveAll([]string{dataRoot, "/var/lib/docker", "/var/lib/containerd"})},
		{"the host's processes and devices", hostpath.ResolveAll([]string{"/proc", "/sys", "/dev"})},
	}
}

// checkMounts returns an error for each mount that would expose a protected path to jobs. It follows links as they
// are on this host.
func (s workerSettings) checkMounts(host, dataRoot string) []error {
	if len(s.host.Mounts) == 0 {
		return nil
	}
	protected := s.protectedPaths(host, dataRoot)
	var faults []error
	for _, m := range s.host.Mounts {
		if !path.IsAbs(m.Source) {
			continue // refused already
		}
		if hidden, what := findExposed(m.Source, protected); hidden != "" {
			faults = append(faults, fmt.Errorf("docker.mounts has %q, which would expose %s (%s) to jobs: mount a folder that does not overlap that path", m.Source, what, hidden))
		}
	}
	return faults
}

// recheckMounts checks the mounts as links are now, and notes whether they have passed.
func (b *Backend) recheckMounts(dataRoot string) error {
	e := b.engine
	err := errors.Join(b.settings.checkMounts(e.host, dataRoot)...)
	if err != nil {
		e.safeMounts.Delete(b.settings.mountsKey(dataRoot))
		return err
	}
	e.safeMounts.Store(b.settings.mountsKey(dataRoot), nil)
	return nil
}

// checkMountsOnce lets the many pools of a backend share one check. It may miss a link that
// has changed since, which the start of each worker looks for.
func (b *Backend) checkMountsOnce(ctx context.Context, dataRoot string) error {
	key := b.settings.mountsKey(dataRoot)
	_, err := b.engine.mountChecks.do(ctx, key, func() (struct{}, error) {
		if _, passed := b.engine.safeMounts.Load(key); passed {
			return struct{}{}, nil
		}
		return struct{}{}, b.recheckMounts(dataRoot)
	})
	return err
}

// mountsKey identifies a check. It leaves out the private paths, as With refuses a mount that exposes one.
func (s workerSettings) mountsKey(dataRoot string) string {
	return digest(s.otherOptionsDigest, dataRoot)
}

func findExposed(source string, groups []pathGroup) (hidden, what string) {
	sources := hostpath.Aliases(source)
	if i := slices.IndexFunc(sources, func(name string) bool { return path.Base(name) == "docker.sock" }); i >= 0 {
		return sources[i], "a Docker socket"
	}
	mounted := hostpath.Resolve(source)
	for _, group := range groups {
		if i := slices.IndexFunc(group.paths, mounted.Overlaps); i >= 0 {
			return group.paths[i].Name, group.what
		}
	}
	return "", ""
}
