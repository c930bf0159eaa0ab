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
