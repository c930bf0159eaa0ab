package config

import "github.com/pitcrew/pitcrew/profile"

// Resources are the limits of one worker.
type Resources struct {
	CPUs   float64 `yaml:"cpus" remote:"ok" doc:"The CPU limit."`
	Memory Size    `yaml:"memory" remote:"ok" doc:"The memory limit, such as 4GiB."`
	Disk   Size    `yaml:"disk" remote:"ok" doc:"The most that a worker may write to disk, such as 20GiB. Docker only."`
}

// Limits returns the limits that the keys describe.
func (r Resources) Limits() profile.Resources {
	return profile.Resources{CPUs: r.CPUs, Memory: int64(r.Memory), Disk: int64(r.Disk)}
}

// SidecarResources are a sidecar's part of its worker's limits. The disk limit is not divided.
type SidecarResources struct {
	CPUs   float64 `yaml:"cpus" remote:"ok" doc:"The CPU limit."`
	Memory Size    `yaml:"memory" remote:"ok" doc:"The memory limit, such as 4GiB."`
}

// Limits returns the limits that the keys describe.
func (r SidecarResources) Limits() profile.Resources {
	return profile.Resources{CPUs: r.CPUs, Memory: int64(r.Memory)}
}

// whyNoDiskLimit says why a backend other than Docker cannot enforce resources.disk, and the way out.
func whyNoDiskLimit(kind Backend) string {
	if kind == OnTart {
		return "a VM can write as much as its own disk holds, so set tart.disk instead"
	}
	return "Swarm does not report what a task has written, so remove it"
}
