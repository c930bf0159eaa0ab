package docker

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/docker/docker/api/types"

	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
	"github.com/pitcrew/pitcrew/profile"
)

// abilities is what an engine has, and which limits it enforces.
type abilities struct {
	version  types.Version
	hostname string
	cpus     int
	memory   int64
	runtimes []string

	limitsCPU    bool
	limitsMemory bool
	limitsSwap   bool
	limitsPIDs   bool

	runsLinux       bool
	hasAppArmor     bool
	hasCgroups      bool
	containerdStore bool

	dataRoot string
	rootDir  string // where its containers' files are. Empty if it does not tell
}

// probe asks the engine for its abilities, which change when the VM that it runs in is resized.
func (e *engine) probe(ctx context.Context) (*abilities, error) {
	return e.probes.do(ctx, "", func() (*abilities, error) {
		// Callers with less patience than this one share the call.
		ctx, cancel := context.WithTimeout(ctx, queryTimeout)
		defer cancel()
		system, err := e.api.Info(ctx)
		if err != nil {
			return nil, e.explain("query the Docker engine", err)
		}
		version, err := e.version(ctx, system.ServerVersion)
		if err != nil {
			return nil, err
		}
		can := &abilities{
			version:         version,
			containerdStore: dockerhost.UsesContainerdStore(system),
			hasCgroups:      system.CgroupDriver != "none",
			cpus:            max(system.NCPU, 1),
			memory:          system.MemTotal,
			limitsCPU:       system.CPUCfsQuota,
			limitsMemory:    system.MemoryLimit,
			limitsSwap:      system.SwapLimit,
			limitsPIDs:      system.PidsLimit,
			runsLinux:       system.OSType == "linux",
			hasAppArmor:     slices.Contains(system.SecurityOptions, "name=apparmor"),
			hostname:        system.Name,
			runtimes:        slices.Sorted(maps.Keys(system.Runtimes)),
			dataRoot:        system.DockerRootDir,
		}
		// The containerd image store keeps them in containerd's folder, which may be on another disk.
		if !can.containerdStore {
			can.rootDir = system.DockerRootDir
		}
		e.gate.resize(can.cpus)
		e.abilities.Store(can)
		return can, nil
	})
}

// version says what the engine is, and refuses Podman. It asks again only when the engine's version number has changed.
func (e *engine) version(ctx context.Context, number string) (types.Version, error) {
	if last := e.abilities.Load(); last != nil && last.version.Version == number {
		return last.version, nil
	}
	version, err := e.api.ServerVersion(ctx)
	if err != nil {
		return version, e.explain("query the Docker engine", err)
	}
	if err := dockerhost.RefusePodman(version, e.host, hostKey); err != nil {
		e.abilities.Store(nil) // so that lastProbe refuses too
		return version, err
	}
	return version, nil
}

// lastProbe is probe without the call, if there has been one. It precedes every
// other call, as the client reads its API version unlocked while it negotiates it.
func (e *engine) lastProbe(ctx context.Context) (*abilities, error) {
	if can := e.abilities.Load(); can != nil {
		return can, nil
	}
	return e.probe(ctx)
}

// refusal says why the engine could create no worker with these limits.
func (can *abilities) refusal(limits profile.Resources) error {
	switch {
	case !can.runsLinux:
		return fmt.Errorf("the Docker engine does not run Linux containers: switch it to them")
	case limits.CPUs > float64(can.cpus):
		return fmt.Errorf("resources.cpus is %v, and the Docker engine has %d: lower it, or give the engine more CPUs", limits.CPUs, can.cpus)
	}
	return dockerhost.CheckLimits(limits)
}

// unfit says why the engine could create no worker of this shape.
func (can *abilities) unfit(limits profile.Resources, s shape) error {
	// A name with dots is that of a containerd shim, which the engine need not list.
	if name := s.host.Runtime; name != "" && !strings.Contains(name, ".") && !slices.Contains(can.runtimes, name) {
		return fmt.Errorf("docker.runtime is %q, and the Docker engine has %s: add it to the engine's daemon.json", name, strings.Join(can.runtimes, ", "))
	}
	if s.sidecar == nil {
		return nil
	}
	if cpus := s.sidecar.resources.CPUs; cpus > float64(can.cpus) {
		return fmt.Errorf("docker.sidecar.resources.cpus is %v, and the Docker engine has %d: lower it", cpus, can.cpus)
	}
	return dockerhost.CheckSplit(limits, s.sidecar.resources)
}

// ignored returns a warning for each limit that the engine will not enforce.
func (can *abilities) ignored(limits profile.Resources, s shape) []string {
	var warnings []string
	warnIf := func(ignored bool, limit, controller string) {
		if ignored {
			warnings = append(warnings, fmt.Sprintf("the Docker engine ignores %s: give it the %s cgroup controller", limit, controller))
		}
	}
	warnIf(limits.CPUs > 0 && !can.limitsCPU, "resources.cpus", "cpu")
	warnIf(limits.Memory > 0 && !can.limitsMemory, "resources.memory", "memory")
	warnIf(limits.Memory > 0 && can.limitsMemory && !can.limitsSwap, "swap when it enforces resources.memory", "swap accounting of the memory")
	warnIf(s.pids > 0 && !can.limitsPIDs, "docker.pids", "pids")
	return warnings
}

// lacksCgroups is true of a rootless engine on cgroup v1, or without systemd.
func (e *engine) lacksCgroups() bool {
	can := e.abilities.Load()
	return can != nil && !can.hasCgroups
}
