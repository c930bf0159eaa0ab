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

// engineInfo is what an engine has, and which limits it enforces.
type engineInfo struct {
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
	cgroupV1        bool
	containerdStore bool

	dataRoot string
	rootDir  string // where its containers' files are. Empty if it does not tell
}

// fetchInfo asks the engine about itself. The answer changes when the VM that it runs in is resized.
func (e *engine) fetchInfo(ctx context.Context) (*engineInfo, error) {
	return e.infoCalls.do(ctx, "", func() (*engineInfo, error) {
		// Other callers share the call, so it needs a deadline even if this one has none.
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
		info := &engineInfo{
			version:         version,
			containerdStore: dockerhost.UsesContainerdStore(system),
			hasCgroups:      system.CgroupDriver != "none",
			cgroupV1:        system.CgroupVersion == "1",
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
		if !info.containerdStore {
			info.rootDir = system.DockerRootDir
		}
		e.pacer.resize(info.cpus)
		e.lastInfo.Store(info)
		return info, nil
	})
}

// version says what the engine is, and refuses Podman. It asks again only when the engine's version number has changed.
func (e *engine) version(ctx context.Context, number string) (types.Version, error) {
	if last := e.lastInfo.Load(); last != nil && last.version.Version == number {
		return last.version, nil
	}
	version, err := e.api.ServerVersion(ctx)
	if err != nil {
		return version, e.explain("query the Docker engine", err)
	}
	if err := dockerhost.RefusePodman(version, e.host, hostKey); err != nil {
		e.lastInfo.Store(nil) // so that cachedInfo refuses too
		return version, err
	}
	return version, nil
}

// cachedInfo returns the last answer of fetchInfo, and calls that if there is none. It must precede every other
// call to the engine, as the client reads its API version without a lock while it negotiates it.
func (e *engine) cachedInfo(ctx context.Context) (*engineInfo, error) {
	if info := e.lastInfo.Load(); info != nil {
		return info, nil
	}
	return e.fetchInfo(ctx)
}

// checkLimits returns an error if the engine cannot create a worker with these limits.
func (info *engineInfo) checkLimits(limits profile.Resources) error {
	switch {
	case !info.runsLinux:
		return fmt.Errorf("the Docker engine does not run Linux containers: switch it to Linux containers")
	case limits.CPUs > float64(info.cpus):
		return fmt.Errorf("resources.cpus is %v, but the Docker engine has only %d: lower it, or give the engine more CPUs", limits.CPUs, info.cpus)
	}
	return dockerhost.CheckLimits(limits)
}

// checkSettings returns an error if the engine cannot create a worker with these settings.
func (info *engineInfo) checkSettings(limits profile.Resources, s workerSettings) error {
	// A name with dots is that of a containerd shim, which the engine need not list.
	if name := s.host.Runtime; name != "" && !strings.Contains(name, ".") && !slices.Contains(info.runtimes, name) {
		return fmt.Errorf("docker.runtime is %q, but the Docker engine has only %s: add it to the engine's daemon.json", name, strings.Join(info.runtimes, ", "))
	}
	if s.sidecar == nil {
		return nil
	}
	if cpus := s.sidecar.resources.CPUs; cpus > float64(info.cpus) {
		return fmt.Errorf("docker.sidecar.resources.cpus is %v, but the Docker engine has only %d: lower it", cpus, info.cpus)
	}
	return dockerhost.CheckSplit(limits, s.sidecar.resources)
}

// ignoredLimits returns a warning for each limit that the engine will not enforce.
func (info *engineInfo) ignoredLimits(limits profile.Resources, s workerSettings) []string {
	var warnings []string
	warnIf := func(ignored bool, limit, controller string) {
		if ignored {
			warnings = append(warnings, fmt.Sprintf("the Docker engine ignores %s: set up %s on its host", limit, controller))
		}
	}
	warnIf(limits.CPUs > 0 && !info.limitsCPU, "resources.cpus", "the cpu cgroup controller")
	warnIf(limits.Memory > 0 && !info.limitsMemory, "resources.memory", "the memory cgroup controller")
	warnIf(limits.Memory > 0 && info.limitsMemory && !info.limitsSwap, "swap when it enforces resources.memory", "cgroup swap accounting")
	warnIf(s.pids > 0 && !info.limitsPIDs, "docker.pids", "the pids cgroup controller")
	return warnings
}

// lacksCgroups is true of a rootless engine on cgroup v1, or without systemd.
func (e *engine) lacksCgroups() bool {
	info := e.lastInfo.Load()
	return info != nil && !info.hasCgroups
}

func (e *engine) usesCgroupV1() bool {
	info := e.lastInfo.Load()
	return info != nil && info.cgroupV1
}
