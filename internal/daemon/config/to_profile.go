package config

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/profile"
)

// DefaultMax is the max of a profile that sets none.
const DefaultMax = 4

// Profile converts the keys to the library's profile.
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
		Resources:   p.Resources.Limits(),
		Allow:       p.Allow,
		Preinstall:  profile.Hook{Script: p.Preinstall, Timeout: time.Duration(p.PreinstallTimeout)},
		Prerun:      profile.Hook{Script: p.Prerun, Timeout: time.Duration(p.PrerunTimeout)},
		JobStarted:  profile.Hook{Script: p.JobStarted, Timeout: time.Duration(p.JobStartedTimeout)},
		Admission: profile.Admission{
			Cost: profile.Quantities(p.Admission.Cost), Reserved: p.Admission.Reserved,
			Borrowable: p.Admission.Borrowable, Weight: int(p.Admission.Weight),
		},
		IdleTimeout:  time.Duration(p.IdleTimeout),
		StartTimeout: time.Duration(p.StartTimeout),
		JobTimeout:   time.Duration(p.JobTimeout),
		KeepFailed:   time.Duration(p.KeepFailed),
		MaxIdleAge:   time.Duration(p.MaxIdleAge),
		ImageRefresh: time.Duration(p.ImageRefresh),
	}
	if len(p.Schedule) == 0 {
		return profile.Fixed(spec, capacity)
	}
	schedule := profile.Schedule{Location: p.Timezone.Location()}
	for i, w := range p.Schedule {
		w.Name = cmp.Or(w.Name, fmt.Sprint("window ", i+1))
		schedule.Windows = append(schedule.Windows, w.toWindow())
	}
	return profile.Scheduled(spec, capacity, schedule)
}

// Limits returns the limits that the keys describe.
func (r Resources) Limits() profile.Resources {
	return profile.Resources{CPUs: r.CPUs, Memory: int64(r.Memory), Disk: int64(r.Disk)}
}

// Limits returns the limits that the keys describe.
func (r SidecarResources) Limits() profile.Resources {
	return profile.Resources{CPUs: r.CPUs, Memory: int64(r.Memory)}
}

func (w Window) toWindow() profile.Window {
	return profile.Window{
		Name: w.Name, Days: slices.Concat(w.Match.Day...), From: w.Match.Time.From, To: w.Match.Time.To,
		Max: w.Max, Hot: w.Hot, Stopped: w.Stopped,
	}
}
