package config

import (
	"time"

	"github.com/pitcrew/pitcrew/profile"
)

// DefaultMax is the max of a profile that sets none.
const DefaultMax = 4

// Profile returns the profile that the keys describe.
func (p Profile) Profile(name string) profile.Profile {
	capacity := profile.Capacity{Max: DefaultMax, Hot: p.Hot, Stopped: p.Stopped}
	if p.Max != nil {
		capacity.Max = *p.Max
	}
	spec := profile.Spec{
		Name:        name,
		Labels:      p.Labels,
		RunnerGroup: p.RunnerGroup,
		Image:       p.Image,
		Resources:   profile.Resources{CPUs: p.Resources.CPUs, Memory: int64(p.Resources.Memory)},
		Preinstall:  profile.Hook{Script: p.Preinstall, Timeout: time.Duration(p.PreinstallTimeout)},
		Prerun:      profile.Hook{Script: p.Prerun, Timeout: time.Duration(p.PrerunTimeout)},
		Admission: profile.Admission{
			Cost: profile.Quantities(p.Admission.Cost), Reserved: p.Admission.Reserved,
			Borrowable: p.Admission.Borrowable, Weight: int(p.Admission.Weight),
		},
		IdleTimeout:  time.Duration(p.IdleTimeout),
		StartTimeout: time.Duration(p.StartTimeout),
		JobTimeout:   time.Duration(p.JobTimeout),
		MaxIdleAge:   time.Duration(p.MaxIdleAge),
		ImageRefresh: time.Duration(p.ImageRefresh),
	}
	if len(p.Schedule) == 0 {
		return profile.Fixed(spec, capacity)
	}
	schedule := profile.Schedule{Location: p.Timezone.Location()}
	for _, w := range p.Schedule {
		schedule.Windows = append(schedule.Windows, w.window())
	}
	return profile.Scheduled(spec, capacity, schedule)
}
