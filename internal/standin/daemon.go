package standin

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
)

// Daemon describes an image that has a real Docker daemon, from the files of
// Debian's docker.io, containerd, runc, iptables and busybox-static packages.
func Daemon() (Options, error) {
	opts := Options{User: "root", Programs: map[string]string{}, Links: map[string]string{"/var/run": "/run"}, Files: map[string]string{"/run/.keep": ""}}
	for _, name := range []string{"busybox", "containerd", "containerd-shim-runc-v2", "docker", "docker-init", "docker-proxy", "dockerd", "iptables", "runc"} {
		source, err := exec.LookPath(name)
		if err != nil {
			return opts, fmt.Errorf("the daemon's image needs the host's %s: %w", name, err)
		}
		opts.Programs["/bin/"+name] = source
	}
	if !isStatic(opts.Programs["/bin/busybox"]) {
		return opts, errors.New("the daemon's image needs a static busybox")
	}
	// iptables loads these as it needs them.
	for _, name := range []string{"MASQUERADE", "DNAT", "NAT", "addrtype", "conntrack", "standard", "tcp", "udp"} {
		extensions, _ := filepath.Glob("/usr/lib/*/xtables/lib[ix]*t_" + name + ".so") // the pattern is well formed
		for _, extension := range extensions {
			opts.Programs[extension] = extension
		}
	}
	return opts, nil
}
