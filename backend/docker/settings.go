package docker

import (
	"cmp"
	"encoding/json"
	"iter"
	"maps"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/go-units"
)

var (
	capabilityName = regexp.MustCompile(`^[A-Za-z_]+$`)
	hostName       = regexp.MustCompile(`^\w[\w.-]*$`)
	securityOption = regexp.MustCompile(`(?s)^(no-new-privileges([=:](true|false))?|(apparmor|label|seccomp|writable-cgroups)=.+)$`)
)

// hostSettings checks the options that go to the engine as they are.
func (p *problems) hostSettings(opts Options) container.HostConfig {
	host := container.HostConfig{
		GroupAdd: slices.Clone(opts.GroupAdd), CapAdd: slices.Clone(opts.CapAdd), SecurityOpt: slices.Clone(opts.SecurityOpt),
		DNS: slices.Clone(opts.DNS), Runtime: opts.Runtime, Tmpfs: p.tmpfs(opts.Tmpfs),
	}
	for _, m := range opts.Mounts {
		p.refuseIf(!path.IsAbs(m.Source), "docker.mounts", m.Source, "use an absolute path on the engine's host")
		host.Mounts = append(host.Mounts, mount.Mount{
			Type: mount.TypeBind, Source: path.Clean(m.Source), Target: path.Clean(cmp.Or(m.Target, path.Join("/", m.Source))), ReadOnly: true,
			// What is mounted below the source would be writable, and could be anything.
			BindOptions: &mount.BindOptions{NonRecursive: true},
		})
	}
	for _, device := range opts.Devices {
		host.Devices = append(host.Devices, p.device("docker.devices", device))
	}
	for _, group := range opts.GroupAdd {
		p.refuseIf(!hostName.MatchString(group), "docker.group_add", group, "use a group's name in the image, or its id")
	}
	for _, name := range opts.CapAdd {
		p.refuseIf(!capabilityName.MatchString(name), "docker.cap_add", name, "use a capability's name, such as SYS_PTRACE")
	}
	for _, option := range opts.SecurityOpt {
		p.refuseIf(!securityOption.MatchString(option), "docker.security_opt", option, "use no-new-privileges, apparmor=PROFILE, label=VALUE or seccomp=PROFILE")
		if text, ok := strings.CutPrefix(option, "seccomp="); ok && text != "unconfined" && text != "builtin" {
			p.refuseIf(!json.Valid([]byte(text)), "docker.security_opt", option, "give the seccomp profile's JSON, not its path")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(opts.Ulimits)) {
		limit, err := units.ParseUlimit(name + "=" + opts.Ulimits[name])
		p.refuseIf(err != nil, "docker.ulimits."+name, opts.Ulimits[name], "use a limit such as nofile, with SOFT or SOFT:HARD, and SOFT no greater than HARD")
		host.Ulimits = append(host.Ulimits, limit)
	}
	for _, server := range opts.DNS {
		p.refuseIf(!isAddress(server), "docker.dns", server, "use an IP address")
	}
	for _, name := range slices.Sorted(maps.Keys(opts.ExtraHosts)) {
		address := opts.ExtraHosts[name]
		p.refuseIf(!hostName.MatchString(name), "docker.extra_hosts", name, "use a host's name")
		p.refuseIf(!isAddress(address) && address != "host-gateway", "docker.extra_hosts."+name, address, "use an IP address, or host-gateway")
		host.ExtraHosts = append(host.ExtraHosts, name+":"+address)
	}
	return host
}

func (p *problems) tmpfs(folders []Tmpfs) map[string]string {
	settings := map[string]string{}
	for _, t := range folders {
		dir := path.Clean(t.Path)
		p.refuseIf(t.Size < 0, "docker.tmpfs", t.Size, "use a size such as 1GiB")
		p.refuseIf(settings[dir] != "", "docker.tmpfs", t.Path, "it is listed twice: remove one")
		// Docker's default is noexec, which breaks builds.
		settings[dir] = "exec,mode=1777"
		if t.Size > 0 {
			settings[dir] += ",size=" + strconv.FormatInt(t.Size, 10)
		}
	}
	return settings
}

func isAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

// targets yields each path in a worker that an option mounts something on, after the option's key.
func (s shape) targets() iter.Seq2[string, string] {
	var keys, paths []string
	for _, m := range s.host.Mounts {
		keys, paths = append(keys, "docker.mounts"), append(paths, m.Target)
	}
	for _, dir := range slices.Sorted(maps.Keys(s.host.Tmpfs)) {
		keys, paths = append(keys, "docker.tmpfs"), append(paths, dir)
	}
	for _, c := range s.caches {
		if c.Name != layersCache {
			keys, paths = append(keys, "caches."+c.Name+".path"), append(paths, c.Path)
		}
	}
	return func(yield func(string, string) bool) {
		for i, key := range keys {
			if !yield(key, paths[i]) {
				return
			}
		}
	}
}
