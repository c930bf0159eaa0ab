package history

import (
	"context"
	"time"
)

const maxHostSamples = 1000

// Sample is a worker's use of the host, over the few seconds before Time.
type Sample struct {
	Time time.Time `json:"time"`
	// Memory is in bytes.
	Memory int64 `json:"memory"`
	// CPUs is how many were busy, and Throttled the fraction of the time at the CPU limit. Nil means unknown.
	CPUs      *float64 `json:"cpus"`
	Throttled *float64 `json:"throttled"`
}

func (s *Sample) columns() []any { return []any{(*stamp)(&s.Time), &s.Memory, &s.CPUs, &s.Throttled} }

// Samples returns a worker's samples, oldest first.
func (r *Reader) Samples(ctx context.Context, worker string) ([]Sample, error) {
	return read(ctx, r, func(q querier) ([]Sample, error) {
		return collect(q, (*Sample).columns,
			`SELECT time, memory, cpus, throttled FROM samples WHERE worker = (SELECT key FROM workers WHERE name = ?) ORDER BY time`, worker)
	})
}

// HostSample is the use of the machine that the manager runs on. There are none while no worker runs.
type HostSample struct {
	Time time.Time `json:"time"`
	// CPUs is how many of TotalCPUs were busy. Nil means unknown.
	CPUs      *float64 `json:"cpus"`
	TotalCPUs int      `json:"total_cpus"`
	// Memory is the bytes of TotalMemory in use, without caches that the system can drop.
	Memory      int64 `json:"memory"`
	TotalMemory int64 `json:"total_memory"`
}

func (s *HostSample) columns() []any {
	return []any{(*stamp)(&s.Time), &s.CPUs, &s.TotalCPUs, &s.Memory, &s.TotalMemory}
}

// HostSamples returns the host's samples in a period, oldest first. A zero until means now.
// A long period is thinned to at most 1,000, evenly spaced.
func (r *Reader) HostSamples(ctx context.Context, since, until time.Time) ([]HostSample, error) {
	if until.IsZero() {
		until = time.Now()
	}
	return read(ctx, r, func(q querier) ([]HostSample, error) {
		return collect(q, (*HostSample).columns, `
			WITH RECURSIVE
				span(low, high) AS (SELECT
					(SELECT min(time) FROM host_samples WHERE time >= ?1), (SELECT max(time) FROM host_samples WHERE time <= ?2)),
				picked(at, step) AS (
					SELECT low, (high - low) / ?3 + 1 FROM span WHERE low <= high
					UNION ALL
					SELECT (SELECT min(time) FROM host_samples WHERE time >= at + step AND time <= ?2), step FROM picked WHERE at NOT NULL)
			SELECT * FROM host_samples WHERE time IN (SELECT at FROM picked) ORDER BY time`,
			since.UnixMicro(), until.UnixMicro(), maxHostSamples)
	})
}
