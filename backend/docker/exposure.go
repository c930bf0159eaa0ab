package docker

import (
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/dockerhost"
)

// A secluded is a group of paths that no worker may see.
type secluded struct {
	what  string
	paths []string
}

// seclusions lists them for an engine at an address. dataRoot may be empty.
func (s shape) seclusions(host, dataRoot string) []secluded {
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
	return []secluded{
		{"a way to the Docker socket", sockets},
		{"PitCrew's credentials or state", s.private},
		{"Docker's logins and keys", dockerhost.CredentialDirs()},
		{"the Docker engine's data", []string{dataRoot, "/var/lib/docker", "/var/lib/containerd"}},
		{"the host's processes and devices", []string{"/proc", "/sys", "/dev"}},
	}
}

// exposures returns an error for each mount that would let a job see what it
// must not. Links are followed as this host has them.
func (s shape) exposures(host, dataRoot string) []error {
	var faults []error
	for _, m := range s.host.Mounts {
		if !path.IsAbs(m.Source) {
			continue // refused already
		}
		if hidden, what := exposed(m.Source, s.seclusions(host, dataRoot)); hidden != "" {
			faults = append(faults, fmt.Errorf("docker.mounts has %q, which would expose %s (%s) to jobs: mount a folder that is apart from it", m.Source, what, hidden))
		}
	}
	return faults
}

func exposed(source string, groups []secluded) (hidden, what string) {
	sources := aliases(source)
	if i := slices.IndexFunc(sources, func(name string) bool { return path.Base(name) == "docker.sock" }); i >= 0 {
		return sources[i], "a Docker socket"
	}
	for _, group := range groups {
		for _, hidden := range slices.DeleteFunc(slices.Clone(group.paths), func(p string) bool { return p == "" }) {
			for _, b := range aliases(hidden) {
				if slices.ContainsFunc(sources, func(a string) bool { return lies(a, b) || lies(b, a) }) {
					return hidden, group.what
				}
			}
		}
	}
	return "", ""
}

// aliases returns a path as it is written, and as it is after each link on it
// has been followed. It need not exist yet.
func aliases(name string) []string {
	const maxLinks = 40
	if whole, err := filepath.Abs(name); err == nil {
		name = whole
	}
	names := []string{name}
	if end, err := filepath.EvalSymlinks(name); err == nil {
		names = append(names, end)
	}
	for followed := true; followed && len(names) < maxLinks; {
		if name, followed = followLink(name); followed {
			names = append(names, name)
		}
	}
	return names
}

// followLink replaces the first link on an absolute path by its target.
func followLink(name string) (string, bool) {
	dir, elements := "/", strings.Split(name, "/")
	for i, element := range elements {
		target, err := os.Readlink(filepath.Join(dir, element))
		if err != nil {
			dir = filepath.Join(dir, element)
			continue
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		return filepath.Join(target, filepath.Join(elements[i+1:]...)), true
	}
	return name, false
}

// lies reports whether a path is at or below another, by name or, as with a
// bind mount or a hard link, by identity.
func lies(name, under string) bool {
	if within(name, under) {
		return true
	}
	outer, err := os.Stat(under)
	for ; err == nil && name != "/"; name = filepath.Dir(name) {
		if info, err := os.Stat(name); err == nil && os.SameFile(info, outer) {
			return true
		}
	}
	return false
}

// within reports whether a clean path is dir or below it.
func within(name, dir string) bool {
	return name == dir || strings.HasPrefix(name, strings.TrimSuffix(dir, "/")+"/")
}
