package docker

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/pitcrew/pitcrew/internal/listlimit"
	"github.com/pitcrew/pitcrew/profile"
)

// Options says where the engine is, and configures the workers. The zero value is usable.
// Each list or map but Private may have up to 1,000 entries.
type Options struct {
	// Host is the engine's address, such as unix:///run/docker.sock or
	// ssh://me@host. Empty means DOCKER_HOST, then the current Docker context,
	// then the default socket.
	Host string
	// Platform selects an image's variant, such as linux/amd64. Empty means the engine's own.
	Platform string
	// PIDs limits a worker's processes and threads. Zero means 8192, and -1 no limit.
	PIDs int64
	// ShmSize is the size of /dev/shm in bytes. Zero means half of the runner's memory.
	ShmSize int64
	// RunnerDir is the folder in the image that holds run.sh. Empty means
	// /home/runner, or else /actions-runner.
	RunnerDir string
	// Network is a Docker network for workers to join, which is left as it is. Empty
	// means one of PitCrew's own, on which jobs reach only the public internet and
	// what their spec allows; or the default bridge, if that allows everything.
	Network string
	// FirewallImage has the sh, sleep and nft that load the rules of PitCrew's networks,
	// with the right to change the host's firewall. If it lacks nft, apt adds that.
	// Empty means [DefaultFirewallImage]. It does not affect workers.
	FirewallImage string
	// Build makes the image from a Dockerfile, for specs that name no image.
	// The zero value builds nothing.
	Build Build
	// BuildArgs holds values for the Dockerfile's ARG lines. The image's history shows them.
	// TARGETARCH and the other variables that describe the platforms need none.
	BuildArgs map[string]string
	// Packages are apt packages to add to the image, whether that is pulled or
	// built. The name "common" stands for those that most workflows expect.
	Packages []string

	// Env holds variables for the hooks and the runner. A value may hold any
	// byte but NUL, and appears in no container metadata, command line or log.
	Env map[string]profile.Secret
	// Proxy sets the usual proxy variables, in the same way. Builds get them too,
	// and the engine then shows them in the metadata of the build's containers.
	Proxy Proxy
	// RootCAs holds PEM certificates that the runner trusts besides the image's own.
	RootCAs []byte
	// Verify holds shell commands that must pass in an image before Resolve returns it.
	Verify []string
	// Caches are folders that outlive a worker.
	Caches []Cache
	// MirrorDir is where the mirror of package daemon has a folder for each worker. That package sets it.
	// Empty means that jobs download from GitHub, as they do if their worker has no folder there.
	MirrorDir string

	// Mounts are files and folders of the engine's host that workers can read.
	Mounts []Mount
	// Private lists the paths on this host that no mount may expose, such as
	// credentials and the state directory. It does not affect workers.
	Private []string
	// Tmpfs are folders in memory, which count towards a worker's limit.
	Tmpfs []Tmpfs

	// Devices are given to every worker. Each is HOST[:WORKER][:rwm], such as /dev/kvm.
	Devices []string
	// DevicePool gives each worker one entry that no other worker on the engine
	// has. An entry is a device as in Devices, or several joined by commas.
	DevicePool []string
	// GPUs is such a pool of NVIDIA GPUs, by index or UUID.
	GPUs []string

	// GroupAdd holds more groups for the runner's user, by name or id.
	GroupAdd []string
	// CapAdd holds Linux capabilities, such as SYS_PTRACE.
	CapAdd []string
	// SecurityOpt holds options such as no-new-privileges or apparmor=PROFILE. A
	// seccomp profile is given as its JSON text, not as a path.
	SecurityOpt []string
	// Ulimits maps a limit's name, such as nofile, to SOFT or SOFT:HARD. -1 means unlimited.
	Ulimits map[string]string
	// DNS holds the addresses of name servers. Empty means the engine's.
	DNS []string
	// ExtraHosts maps host names to addresses, or to host-gateway.
	ExtraHosts map[string]string
	// Runtime is one that the engine knows, such as sysbox-runc or runsc. Empty means its default.
	Runtime string

	// DockerInJobs gives each worker a Docker daemon of its own, in a sidecar.
	// The daemon is rootless, unless Runtime or Sidecar.Privileged is set.
	DockerInJobs bool
	// Sidecar configures that daemon.
	Sidecar Sidecar
}

// checkLengths refuses the lists that are too long for their entries to be checked.
func (o Options) checkLengths() error {
	return listlimit.Check(map[string]int{
		"build.args":            len(o.BuildArgs),
		"caches":                len(o.Caches),
		"docker.cap_add":        len(o.CapAdd),
		"docker.device_pool":    len(o.DevicePool),
		"docker.devices":        len(o.Devices),
		"docker.dns":            len(o.DNS),
		"docker.extra_hosts":    len(o.ExtraHosts),
		"docker.gpus":           len(o.GPUs),
		"docker.group_add":      len(o.GroupAdd),
		"docker.mounts":         len(o.Mounts),
		"docker.proxy.no_proxy": len(o.Proxy.NoProxy),
		"docker.security_opt":   len(o.SecurityOpt),
		"docker.tmpfs":          len(o.Tmpfs),
		"docker.ulimits":        len(o.Ulimits),
		"env":                   len(o.Env),
		"packages":              len(o.Packages),
		"verify":                len(o.Verify),
	})
}

// Key tells sets of options apart, so that a process can keep one backend for
// each. It shows no secret, and is not meant to be stored.
func (o Options) Key() string {
	parts := []string{o.Proxy.HTTP.Reveal(), o.Proxy.HTTPS.Reveal()}
	for _, name := range slices.Sorted(maps.Keys(o.Env)) {
		parts = append(parts, o.Env[name].Reveal())
	}
	// Empty fields are left out, so that a new option changes no key.
	for field, value := range reflect.ValueOf(o).Fields() {
		text, _ := json.Marshal(value.Interface()) // every field is plain data
		if !value.IsZero() && !slices.Contains([]string{`[]`, `{}`, `""`}, string(text)) {
			parts = append(parts, field.Name, string(text))
		}
	}
	return digest(parts...)
}

// Proxy says how workers reach the network. The zero value sets no variable.
type Proxy struct {
	// HTTP and HTTPS are the URLs of the proxies for each scheme. They may hold a password.
	HTTP, HTTPS profile.Secret
	// NoProxy lists the hosts that are reached directly, besides localhost. The
	// runner itself goes only by names, and ignores addresses.
	NoProxy []string
}

// ToolCache is the name of the cache that needs no path: it holds what the setup actions download.
const ToolCache = "tools"

// A Cache is a set of copies of a folder, private to an owner, a profile and a
// scope. A worker has one copy to itself, and leaves it to a later worker.
type Cache struct {
	// Name has up to 40 letters, digits, dots, dashes and underscores.
	Name string
	// Path is the folder in the worker: absolute, or under ~/ for the home of the
	// runner's user. It may be empty for [ToolCache].
	Path string
	// MaxSize caps the bytes of all copies together. Zero means 10 GiB.
	MaxSize int64
}

// A Mount is read-only.
type Mount struct {
	// Source is an absolute path on the engine's host.
	Source string
	// Target is an absolute path in the worker. Empty means Source.
	Target string
}

// Tmpfs is a folder in memory.
type Tmpfs struct {
	// Path is an absolute path in the worker.
	Path string
	// Size is in bytes. Zero means half of the host's memory.
	Size int64
}

// Sidecar configures the Docker daemon that a worker's jobs use.
type Sidecar struct {
	// Image has sh, dockerd and docker, and for a rootless daemon rootlesskit,
	// slirp4netns and newuidmap. Empty means a release of Docker's own image.
	Image string
	// DaemonJSON is the text of the daemon's daemon.json. Empty means none.
	DaemonJSON string
	// Cache keeps the daemon's images and layers in a cache of this many bytes. Zero means that they go with the worker.
	Cache int64
	// Resources is the daemon's part of the spec's resources, and the runner gets
	// the rest. A zero field means half, and then the runner borrows the CPUs
	// that a rootless daemon does not use.
	Resources profile.Resources
	// Privileged runs the daemon as root in a privileged container. Any job can
	// then become root on the engine's host.
	Privileged bool
}

// Build says what an image is built from.
type Build struct {
	// Dockerfile is an absolute path on this host. Empty means none.
	Dockerfile string
	// Context is the absolute path of the folder that COPY and ADD read. Empty
	// means the Dockerfile's folder.
	Context string
}
