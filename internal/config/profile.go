package config

import (
	"time"

	"github.com/pitcrew/pitcrew/profile"
)

// DefaultMax is the max of a profile that sets none.
const DefaultMax = 4

// Build returns the profile that the keys describe.
func (p Profile) Build(name string) profile.Profile {
	capacity := profile.Capacity{Max: DefaultMax, Hot: p.Hot}
	if p.Max != nil {
		capacity.Max = *p.Max
	}
	return profile.Fixed(profile.Spec{
		Name:        name,
		Labels:      p.Labels,
		RunnerGroup: p.RunnerGroup,
		Image:       p.Image,
		Resources:   profile.Resources{CPUs: p.Resources.CPUs, Memory: int64(p.Resources.Memory)},
		Admission: profile.Admission{
			Cost: profile.Quantities(p.Admission.Cost), Reserved: p.Admission.Reserved,
			Borrowable: p.Admission.Borrowable, Weight: int(p.Admission.Weight),
		},
		IdleTimeout:  time.Duration(p.IdleTimeout),
		StartTimeout: time.Duration(p.StartTimeout),
	}, capacity)
}
