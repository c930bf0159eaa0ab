package docker

import (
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
	paths []string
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
		{"a way to the Docker socket", sockets},
		{"PitCrew's credentials or state", s.private},
		{"Docker's logins and keys", dockerhost.CredentialDirs()},
		{"the Docker engine's data", []string{dataRoot, "/var/lib/docker", "/var/lib/containerd"}},
		{"the host's processes and devices", []string{"/proc", "/sys", "/dev"}},
	}
}

// checkMounts returns an error for each mount that would expose a protected path to jobs. It follows links as they
// are on this host.
func (s workerSettings) checkMounts(host, dataRoot string) []error {
	var faults []error
	for _, m := range s.host.Mounts {
		if !path.IsAbs(m.Source) {
			continue // refused already
		}
		if hidden, what := findExposed(m.Source, s.protectedPaths(host, dataRoot)); hidden != "" {
			faults = append(faults, fmt.Errorf("docker.mounts has %q, which would expose %s (%s) to jobs: mount a folder that is apart from it", m.Source, what, hidden))
		}
	}
	return faults
}

func findExposed(source string, groups []pathGroup) (hidden, what string) {
	sources := hostpath.Aliases(source)
	if i := slices.IndexFunc(sources, func(name string) bool { return path.Base(name) == "docker.sock" }); i >= 0 {
		return sources[i], "a Docker socket"
	}
	for _, group := range groups {
		for _, hidden := range group.paths {
			if hidden != "" && hostpath.Overlap(source, hidden) {
				return hidden, group.what
			}
		}
	}
	return "", ""
}
