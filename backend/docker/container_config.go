package docker

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
	"github.com/pitcrew/pitcrew/internal/backend/jobhook"
	"github.com/pitcrew/pitcrew/profile"
)

// shellConfig returns the config of a container that runs one of the package's scripts.
func shellConfig(image, script string, args []string) *container.Config {
	return &container.Config{
		Image:      image,
		Entrypoint: []string{"/bin/sh", "-c", receiveScript + script, "pitcrew"},
		Cmd:        args,
		// With StdinOnce a dropped attach would end the input for good, and a
		// TTY would echo the config into the log.
		OpenStdin: true,
		// An image's health check is for the command that the script replaces.
		Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
	}
}

func (s workerSettings) config(req backend.Request) *container.Config {
	config := shellConfig(req.Image, jobhook.Installer(req.Spec.JobStarted)+workerScript, s.runnerDirs)
	config.Labels = s.labels(req)
	config.Env = []string{
		"PITCREW_PREINSTALL=" + req.Spec.Preinstall.Script,
		"PITCREW_PRERUN=" + req.Spec.Prerun.Script,
		"PITCREW_WAIT_FOR_ENV=" + shellFlag(s.waitsForEnv(req.Spec)),
		"PITCREW_ENV_WITH_CONFIG=" + shellFlag(s.sendsEnvWithConfig(req.Spec)),
	}
	runner, _ := s.split(req.Spec.Resources)
	if cpus := cmp.Or(s.balancedCPUs(req.Spec.Resources), runner.CPUs); cpus > 0 {
		config.Env = append(config.Env, "PITCREW_CPUS="+strconv.Itoa(int(math.Ceil(cpus))))
	}
	if s.ca != "" {
		// Node and Python's requests have their own lists.
		config.Env = append(config.Env, "NODE_EXTRA_CA_CERTS="+caFile, "SSL_CERT_FILE="+bundleFile, "REQUESTS_CA_BUNDLE="+bundleFile)
	}
	return config
}

// shellFlag returns a boolean in the form that the scripts expect.
func shellFlag(set bool) string {
	if set {
		return "1"
	}
	return ""
}

func (s workerSettings) hostConfig(limits profile.Resources, info *engineInfo) *container.HostConfig {
	config := s.host
	config.Init = new(true)
	config.NetworkMode = container.NetworkMode(s.network)
	config.ShmSize = cmp.Or(s.shmSize, dockerhost.ShmSize(cmp.Or(limits.Memory, info.memory)))
	// The engine's default driver may be unreadable, and its default mode
	// lossy. The local driver drops the newline that ends a long line.
	config.LogConfig = container.LogConfig{Type: "json-file", Config: map[string]string{
		"mode": "blocking", "max-size": strconv.Itoa(logFileSize), "max-file": "2",
	}}
	config.Memory = limits.Memory
	config.MemorySwap = limits.Memory
	config.PidsLimit = &s.pids
	config.OomScoreAdj = dockerhost.OOMScoreAdj(limits.Memory)
	if s.sidecar != nil && s.pids > 1 {
		config.PidsLimit = new(s.pids / 2)
	}
	// An engine drops the other limits that it cannot enforce, but refuses this one.
	if info.limitsCPU {
		config.NanoCPUs = nanoCPUs(limits.CPUs)
	}
	return &config
}

// applyAllocation adds a worker's own devices and caches to its config, and the volumes that it shares with its
// sidecar.
func (s workerSettings) applyAllocation(config *container.Config, host *container.HostConfig, l imageLayout, g allocation) {
	config.Labels[reservationLabel] = asLabel(g.reserved)
	host.Devices = slices.Concat(host.Devices, g.devices)
	host.DeviceRequests = g.gpus
	host.Mounts = slices.Concat(host.Mounts, g.mounts)
	if s.sidecar == nil {
		return
	}
	// The runner refuses services: and container: if /proc/1/cgroup names Docker,
	// as it does in the host's namespace, which is the default under cgroup v1.
	host.CgroupnsMode = container.CgroupnsModePrivate
	for _, dir := range l.Shared {
		if !slices.ContainsFunc(host.Mounts, func(m mount.Mount) bool { return m.Target == dir }) {
			host.Mounts = append(host.Mounts, mount.Mount{Type: mount.TypeVolume, Target: dir})
		}
	}
}
