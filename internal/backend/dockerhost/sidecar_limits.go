package dockerhost

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/docker/go-units"

	"github.com/pitcrew/pitcrew/profile"
)

// Split divides a worker's limits between its runner and its sidecar, as no API
// limits two containers together. A zero field of part means half. Where the
// worker has no limit, neither has the runner.
func Split(total, part profile.Resources) (runner, sidecar profile.Resources) {
	sidecar = profile.Resources{
		CPUs:   cmp.Or(part.CPUs, total.CPUs/2),
		Memory: cmp.Or(part.Memory, total.Memory/2),
	}
	runner = profile.Resources{
		CPUs:   max(total.CPUs-sidecar.CPUs, 0),
		Memory: max(total.Memory-sidecar.Memory, 0),
	}
	return runner, sidecar
}

// CheckSplit refuses a [Split] that leaves either container less than an engine
// accepts. Its error joins one for each limit, which starts with its key.
func CheckSplit(total, part profile.Resources) error {
	if part.Disk != 0 {
		return errors.New("docker.sidecar.resources.disk is set, but resources.disk limits the runner and its sidecar together: set only resources.disk")
	}
	runner, sidecar := Split(total, part)
	cpus := func(n float64) string { return fmt.Sprint(n) }
	bytes := func(n int64) string { return units.BytesSize(float64(n)) }
	return errors.Join(
		checkParts("cpus", total.CPUs, runner.CPUs, sidecar.CPUs, minCPUs, cpus),
		checkParts("memory", total.Memory, runner.Memory, sidecar.Memory, minMemory, bytes),
	)
}

func checkParts[T float64 | int64](name string, total, runner, sidecar, least T, show func(T) string) error {
	switch {
	case sidecar != 0 && sidecar < least:
		return fmt.Errorf("docker.sidecar.resources.%s is %s, below Docker's minimum of %s: raise it", name, show(sidecar), show(least))
	case total > 0 && runner < least:
		return fmt.Errorf("docker.sidecar.resources.%s is %s, which leaves the runner too little of the %s in resources.%[1]s: lower it, or raise resources.%[1]s",
			name, show(sidecar), show(total))
	}
	return nil
}
