package jobreport

import "github.com/pitcrew/pitcrew/lifecycle/history"

// Peak returns the most CPUs and the most bytes of memory in some samples. The CPUs are nil if no sample has them.
func Peak(samples []history.Sample) (cpus *float64, memory int64) {
	for _, s := range samples {
		memory = max(memory, s.Memory)
		if s.CPUs != nil && (cpus == nil || *s.CPUs > *cpus) {
			cpus = s.CPUs
		}
	}
	return cpus, memory
}
