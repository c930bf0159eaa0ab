package docker

import (
	"cmp"
	"encoding/json"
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
	securityOption = regexp.MustCompile(`(?s)^(no-new-privileges([=:](true|false))?|seccomp=(unconfined|builtin)|(apparmor|label|writable-cgroups)=.+)$`)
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
		p.security(option)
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

// security checks a security option. Its errors never show a seccomp profile, which may be the text of a file that
// was named by mistake.
func (p *problems) security(option string) {
	const key = "docker.security_opt"
	if securityOption.MatchString(option) {
		return
	}
	text, isProfile := strings.CutPrefix(option, "seccomp=")
	if !isProfile {
		name, _, _ := strings.Cut(option, "{")
		p.refuse(key, name, "use no-new-privileges, apparmor=PROFILE, label=VALUE or seccomp=PROFILE")
		return
	}
	// The engine takes any other JSON object for no filter at all, and keeps it in the container's metadata.
	var seccomp struct {
		DefaultAction string `json:"defaultAction"`
	}
	if err := json.Unmarshal([]byte(text), &seccomp); err != nil || seccomp.DefaultAction == "" {
		p.add(key, "has a seccomp profile that is not a JSON object with a defaultAction: use one such as Docker's default.json")
	}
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
