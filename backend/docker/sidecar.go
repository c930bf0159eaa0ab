package docker

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/dockerhost"
	"github.com/pitcrew/pitcrew/profile"

	"github.com/pitcrew/pitcrew/internal/hostpath"
)

//go:embed sidecar.sh
var sidecarBody string

const (
	socketDir      = markerDir + "/docker"
	sharedSocket   = socketDir + "/docker.sock"
	standardSocket = "/var/run/docker.sock"
	daemonDataDir  = "/var/lib/docker"

	// cleanStopSeconds is how long a daemon whose layers are kept has to close its databases.
	cleanStopSeconds = 20

	privilegeWarning = "docker_in_jobs runs a privileged sidecar, so any job can become root on the Docker engine's host, " +
		"and read PitCrew's credentials and other jobs' files there: serve only workflows that you trust with that, or set docker.runtime to sysbox-runc"
)

// sidecarShape is a Sidecar, checked and with its defaults.
type sidecarShape struct {
	image string
	// env holds what sidecar.sh is sent.
	env         map[string]profile.Secret
	keepsLayers bool
}

func (p *problems) sidecar(opts Options) *sidecarShape {
	const key = "docker.sidecar"
	if !opts.DockerInJobs {
		if opts.Sidecar != (Sidecar{}) {
			p.add(key, "is set, and docker_in_jobs is not: turn that on, or remove this")
		}
		return nil
	}
	s := &sidecarShape{image: cmp.Or(opts.Sidecar.Image, defaultSidecarImage), env: opts.Proxy.variables(), keepsLayers: opts.Sidecar.Cache > 0}
	_, unreadable := dockerhost.ParseImage(s.image, defaultSidecarImage)
	p.refuseIf(unreadable != nil, key+".image", s.image, "use an image's name, such as "+defaultSidecarImage)
	p.refuseIf(opts.Sidecar.Cache < 0, key+".cache", opts.Sidecar.Cache, "use a size such as 20GiB")
	network := container.NetworkMode(opts.Network)
	p.refuseIf(network == "host" || network.IsContainer(), "docker.network", opts.Network,
		"with docker_in_jobs, each worker's daemon would rewrite that network's bridges and firewall: use a bridge network")

	var settings map[string]json.RawMessage
	text := strings.TrimSpace(strings.TrimPrefix(opts.Sidecar.DaemonJSON, "\ufeff"))
	if err := json.Unmarshal([]byte(cmp.Or(text, "{}")), &settings); err != nil {
		p.add(key+".daemon_json", "is not a JSON object ("+err.Error()+"): correct it")
	}
	for _, name := range []string{"data-root", "group", "hosts"} {
		if settings[name] != nil {
			p.add(key+".daemon_json", "sets "+name+", which is PitCrew's to set: remove it")
		}
	}
	if len(text)+len(opts.RootCAs) > 4*maxEnv {
		p.add(key+".daemon_json", "and docker.ca_file have more than 1 MiB together: leave only what the daemon needs")
	}
	s.env["PITCREW_DAEMON_JSON"] = profile.NewSecret(text)
	s.env["PITCREW_INHERIT_MTU"] = profile.NewSecret(flag(settings["mtu"] == nil && settings["default-network-opts"] == nil))
	s.env["PITCREW_REUSED"] = profile.NewSecret(flag(s.keepsLayers))
	s.env["PITCREW_SOCKET"] = profile.NewSecret("unix://" + sharedSocket)
	s.env["PITCREW_CA"] = profile.NewSecret(new(problems).certificates(string(opts.RootCAs)))
	return s
}

// share returns the limits of each of a worker's containers. No API limits two together.
func (s shape) share(limits profile.Resources) profile.Resources {
	if s.sidecar == nil {
		return limits
	}
	return profile.Resources{CPUs: limits.CPUs / 2, Memory: limits.Memory / 2}
}

// hidesFromSidecar reports whether a tmpfs would cover something that the pair shares.
func (s shape) hidesFromSidecar(tmpfs string) bool {
	return hostpath.Within(standardSocket, tmpfs) || tmpfs == "/run" || slices.ContainsFunc(s.runnerDirs, func(runnerDir string) bool {
		return slices.ContainsFunc(layout{RunnerDir: runnerDir}.sharedDirs(), func(dir string) bool { return hostpath.Within(tmpfs, dir) })
	})
}

// pinSidecar returns the zero value if there is no sidecar.
func (b *Backend) pinSidecar(ctx context.Context, req backend.ResolveRequest) (pinned, error) {
	if b.shape.sidecar == nil {
		return pinned{}, nil
	}
	image, err := b.pin(ctx, b.shape.sidecar.image, req)
	if err != nil {
		return image, fmt.Errorf("docker.sidecar.image: %w", err)
	}
	if b.shape.host.Runtime == "" {
		image.warnings = append(slices.Clone(image.warnings), privilegeWarning)
	}
	return image, nil
}

// startSidecar returns once the daemon answers. The runner's container must be
// running, as the network is its own.
func (b *Backend) startSidecar(ctx context.Context, req backend.Request, started startup) error {
	e, s := b.engine, b.shape
	can, err := e.lastProbe(ctx)
	if err != nil {
		return err
	}
	leave, err := e.gate.start(ctx)
	if err != nil {
		return err
	}
	name := sidecarName(req.Name)
	id, err := b.create(ctx, name, s.sidecarConfig(req, started), s.sidecarHostConfig(req, started, can))
	if err != nil {
		leave()
		return err
	}
	sidecar := newSidecar(id, started.worker)
	conn, err := e.runAttached(ctx, sidecar, true)
	leave()
	switch {
	case err != nil && s.host.Runtime == "" && ctx.Err() == nil:
		return fmt.Errorf("%w: docker_in_jobs needs an engine that allows privileged containers, or a docker.runtime such as sysbox-runc", err)
	case err != nil:
		return err
	}
	if err := e.await(ctx, sidecar, conn, step{input: frameEnv(s.sidecar.env), mark: preparedMark}); err != nil {
		return fmt.Errorf("start the Docker daemon of %s: %w", req.Name, err)
	}
	return nil
}

func (s shape) sidecarConfig(req backend.Request, started startup) *container.Config {
	config := shellConfig(started.layout.Sidecar, sidecarBody, []string{
		"--host=unix://" + sharedSocket, "--host=unix://" + standardSocket, "--group=" + strconv.Itoa(started.layout.GID),
	})
	config.User, config.StopSignal, config.StopTimeout = "0:0", "SIGTERM", new(0)
	if s.sidecar.keepsLayers {
		config.StopTimeout = new(cleanStopSeconds)
	}
	config.Labels = dockerhost.PoolLabels(labelFormat, req)
	config.Labels[sidecarLabel], config.Labels[holdsLabel] = req.Name, asLabel(started.worker.holding)
	return config
}

func (s shape) sidecarHostConfig(req backend.Request, started startup, can *abilities) *container.HostConfig {
	// Names, devices and folders are set on the runner's container alone.
	s.host = container.HostConfig{
		Runtime: s.host.Runtime, Privileged: s.host.Runtime == "", Resources: container.Resources{Ulimits: s.host.Ulimits},
		CapAdd: s.host.CapAdd, VolumesFrom: []string{started.worker.id}, Mounts: started.sidecarMounts,
		// In the host's namespace, inner containers could land outside the sidecar's limits.
		CgroupnsMode: container.CgroupnsModePrivate,
	}
	if !s.sidecar.keepsLayers {
		// Layers cannot be stacked on the container's own file system.
		s.host.Mounts = []mount.Mount{{Type: mount.TypeVolume, Target: daemonDataDir}}
	}
	s.network = "container:" + started.worker.id
	return s.hostConfig(s.share(req.Spec.Resources), can)
}
