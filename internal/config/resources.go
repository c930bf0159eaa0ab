package config

import "github.com/pitcrew/pitcrew/profile"

// Resources are the limits of one worker.
type Resources struct {
	CPUs   float64 `yaml:"cpus" remote:"ok" doc:"The CPU limit."`
	Memory Size    `yaml:"memory" remote:"ok" doc:"The memory limit, such as 4GiB."`
}

// Limits returns the limits that the keys describe.
func (r Resources) Limits() profile.Resources {
	return profile.Resources{CPUs: r.CPUs, Memory: int64(r.Memory)}
}
