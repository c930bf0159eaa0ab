package dockerhost

import (
	"errors"
	"fmt"

	"github.com/docker/go-units"

	"github.com/pitcrew/pitcrew/profile"
)

// The least that an engine accepts.
const (
	minCPUs   = 0.01
	minMemory = 6 * units.MiB
)

// CheckLimits refuses limits that are too small for any engine. Its error joins
// one for each, which starts with its key.
func CheckLimits(limits profile.Resources) error {
	var faults []error
	if limits.CPUs > 0 && limits.CPUs < minCPUs {
		faults = append(faults, fmt.Errorf("resources.cpus is %v, below Docker's minimum of %v: raise it", limits.CPUs, minCPUs))
	}
	if limits.Memory > 0 && limits.Memory < minMemory {
		faults = append(faults, fmt.Errorf("resources.memory is %s, below Docker's minimum of %s: check its unit, as in 4GiB",
			units.BytesSize(float64(limits.Memory)), units.BytesSize(minMemory)))
	}
	return errors.Join(faults...)
}

// OOMScoreAdj returns the oom_score_adj of a container with a memory limit, which may be zero.
// When the host runs out, the kernel should kill a process of a container that has no limit
// before any other. The runner gives every job's steps 500, so that takes the highest value.
func OOMScoreAdj(memory int64) int {
	if memory > 0 {
		return 0
	}
	return 1000
}

// DockersShmSize is the size of /dev/shm in a container that asks for none.
const DockersShmSize = 64 * units.MiB

// ShmSize returns the size of /dev/shm for a container with this much memory: half of it, as
// on a machine of that size, and no less than Docker's own. It is a cap, and takes no memory.
func ShmSize(memory int64) int64 { return max(memory/2, DockersShmSize) }
