package docker

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/container"

	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
	"github.com/pitcrew/pitcrew/internal/backend/hostpath"
	"github.com/pitcrew/pitcrew/internal/backend/workerenv"
	"github.com/pitcrew/pitcrew/profile"
)

// The default images name one release, so that no refresh changes the daemon under jobs.
const (
	defaultRootSidecarImage     = "docker.io/library/docker:29.7.2-dind"
	defaultRootlessSidecarImage = defaultRootSidecarImage + "-rootless"
)

const (
	socketDir      = markerDir + "/docker"
	sharedSocket   = socketDir + "/docker.sock"
	standardSocket = "/var/run/docker.sock"
	rootDataDir    = "/var/lib/docker"
)

// A daemonMode is how a sidecar's daemon gets the rights that it needs.
type daemonMode string

const (
	// rootless runs it in a user namespace, in a container that is not privileged.
	rootless daemonMode = "rootless"
	// sandboxed runs it as root, under a runtime such as Sysbox.
	sandboxed daemonMode = "sandboxed"
	// privileged runs it as the host's root.
	privileged daemonMode = "privileged"
)

func daemonModeOf(opts Options) daemonMode {
	switch {
	case opts.Sidecar.Privileged:
		return privileged
	case opts.Runtime != "":
		return sandboxed
	}
	return rootless
}

func (m daemonMode) defaultImage() string {
	if m == rootless {
		return defaultRootlessSidecarImage
	}
	return defaultRootSidecarImage
}

// layers describes the daemon's data folder as a cache. A rootless daemon
// cannot read what a root one wrote, so each has its own.
func (m daemonMode) layers(maxSize int64) Cache {
	if m == rootless {
		return Cache{Name: rootlessLayersCache, Path: rootlessDataDir, MaxSize: maxSize}
	}
	return Cache{Name: rootLayersCache, Path: rootDataDir, MaxSize: maxSize}
}

// sidecarSettings is a Sidecar, checked and with its defaults.
type sidecarSettings struct {
	mode      daemonMode
	image     string
	resources profile.Resources
	// layers is the data folder. It is kept as a cache only if it has a MaxSize.
	layers Cache
	// env holds what sidecar.sh is sent.
	env map[string]profile.Secret
}

func (s *sidecarSettings) keepsLayers() bool { return s.layers.MaxSize > 0 }

func (p *problems) sidecar(opts Options) *sidecarSettings {
	const key = "docker.sidecar"
	if !opts.DockerInJobs {
		if opts.Sidecar != (Sidecar{}) {
			p.add(key, "needs docker_in_jobs: turn on docker_in_jobs, or remove this key")
		}
		return nil
	}
	mode := daemonModeOf(opts)
	s := &sidecarSettings{
		mode:      mode,
		image:     cmp.Or(opts.Sidecar.Image, mode.defaultImage()),
		resources: opts.Sidecar.Resources,
		layers:    mode.layers(opts.Sidecar.Cache),
		env:       opts.Proxy.variables(),
	}
	_, parseErr := dockerhost.ParseImage(s.image, mode.defaultImage())
	p.refuseIf(parseErr != nil, key+".image", s.image, "use an image's name, such as "+mode.defaultImage())
	p.refuseIf(opts.Sidecar.Cache < 0, key+".cache", opts.Sidecar.Cache, "use a size such as 20GiB")
	network := container.NetworkMode(opts.Network)
	p.refuseIf(network == "host" || network.IsContainer(), "docker.network", opts.Network,
		"with docker_in_jobs, every worker's daemon would use that network's ports and firewall: use a bridge network")

	text, settings := p.daemonJSON(opts.Sidecar.DaemonJSON)
	s.env["PITCREW_DAEMON_JSON"] = profile.NewSecret(text)
	s.env["PITCREW_SOCKET"] = profile.NewSecret("unix://" + sharedSocket)
	s.env["PITCREW_REUSED"] = profile.NewSecret(shellFlag(s.keepsLayers()))
	// A rootless daemon's network ends in slirp4netns, which takes packets of any size and forwards DNS.
	onWorkersNetwork := mode != rootless
	setsMTU := settings["mtu"] != nil || settings["default-network-opts"] != nil
	s.env["PITCREW_INHERIT_MTU"] = profile.NewSecret(shellFlag(onWorkersNetwork && !setsMTU))
	s.env["PITCREW_INHERIT_DNS"] = profile.NewSecret(shellFlag(onWorkersNetwork && settings["dns"] == nil))
	return s
}

// daemonJSON returns a daemon.json's text, and its settings by name.
func (p *problems) daemonJSON(saved string) (text string, settings map[string]json.RawMessage) {
	const key = "docker.sidecar.daemon_json"
	text = strings.TrimSpace(strings.TrimPrefix(saved, "\ufeff"))
	if err := json.Unmarshal([]byte(cmp.Or(text, "{}")), &settings); err != nil {
		p.add(key, "is not a JSON object ("+err.Error()+"): correct it")
	}
	for _, name := range []string{"data-root", "group", "hosts"} {
		if settings[name] != nil {
			p.add(key, "sets "+name+", which PitCrew sets itself: remove it")
		}
	}
	if len(text) > workerenv.MaxVariable {
		p.add(key, "has more than 120 KiB: leave only what the daemon needs")
	}
	return text, settings
}

// split returns the limits of each of a worker's containers.
func (s workerSettings) split(total profile.Resources) (runner, sidecar profile.Resources) {
	if s.sidecar == nil {
		return total, profile.Resources{}
	}
	return dockerhost.Split(total, s.sidecar.resources)
}

// hidesFromSidecar reports whether a tmpfs would cover something that the daemon must see.
func (s workerSettings) hidesFromSidecar(tmpfs string) bool {
	if tmpfs == "/run" || hostpath.Within(standardSocket, tmpfs) || hostpath.Within(tmpfs, socketDir) {
		return true
	}
	return slices.ContainsFunc(s.runnerDirs, func(runnerDir string) bool {
		return hostpath.Within(tmpfs, path.Join(runnerDir, workDir)) || hostpath.Within(tmpfs, path.Join(runnerDir, externalsDir))
	})
}
