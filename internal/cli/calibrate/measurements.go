package calibrate

import (
	"slices"

	"github.com/pitcrew/pitcrew/profile"
)

// Spread is the percentiles of one figure of some jobs, by nearest rank.
type Spread struct {
	Jobs int     `json:"jobs"`
	P50  float64 `json:"p50"`
	P95  float64 `json:"p95"`
	Max  float64 `json:"max"`
}

// percentile needs sorted figures, and at least one.
func percentile(sorted []float64, percent int) float64 {
	return sorted[(len(sorted)*percent+99)/100-1]
}

func spread(jobs []job, figure func(job) *float64) *Spread {
	var known []float64
	for _, j := range jobs {
		if n := figure(j); n != nil {
			known = append(known, *n)
		}
	}
	if len(known) == 0 {
		return nil
	}
	slices.Sort(known)
	return &Spread{Jobs: len(known), P50: percentile(known, 50), P95: percentile(known, 95), Max: percentile(known, 100)}
}

// measure returns a finding with its measurements, and no proposal yet.
func measure(p Profile, jobs []job) Finding {
	f := Finding{
		Profile: p.Name, Jobs: len(jobs), Locked: p.Locked,
		MeanCPUs:   spread(jobs, func(j job) *float64 { return j.meanCPUs }),
		PeakCPUs:   spread(jobs, func(j job) *float64 { return j.cpus.peak }),
		PeakMemory: spread(jobs, func(j job) *float64 { return j.memory.peak }),
	}
	for _, j := range jobs {
		if j.memory.peak == nil {
			f.Unmeasured++
		}
		if j.memory.hitLimit {
			f.OutOfMemory++
		}
		if j.cpus.hitLimit {
			f.Throttled++
		}
	}
	for _, q := range quantities {
		if limit := limitOf(p.Spec, q); limit > 0 {
			f.Of(q).Limit = &limit
		}
		if cost, charged := p.WithDefaults().Admission.Cost[q]; charged {
			f.Of(q).Charged = &cost
		}
	}
	return f
}

// limitOf returns zero for no limit.
func limitOf(s profile.Spec, quantity string) float64 {
	if quantity == profile.CPUs {
		return s.Resources.CPUs
	}
	return float64(s.Resources.Memory)
}
