package configcheck

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/profile"
)

func (c Config) poolFaults() (faults []error) {
	specs := map[string]profile.Spec{}
	served := map[[2]string]bool{}
	said := map[string]bool{} // a profile's pools mostly share their faults
	add := func(err error) {
		if err != nil && !said[err.Error()] {
			said[err.Error()] = true
			faults = append(faults, err)
		}
	}
	for i, pool := range c.Pools {
		if pool.Profile == nil || !comparableValue(pool.Backend) || !comparableValue(pool.Scope) {
			faults = append(faults, fmt.Errorf("pool %d needs a Profile, and a Backend and a Scope that can be compared, such as pointers", i))
			continue
		}
		spec := pool.Profile.Spec()
		fault := func(field, problem string) {
			add(&profile.FieldError{Profile: spec.Name, Field: field, Problem: problem})
		}
		name := strings.ToLower(spec.Name)
		if first, seen := specs[name]; !seen {
			specs[name] = spec
		} else if !reflect.DeepEqual(first, spec) {
			fault("", "has the same name as another profile (GitHub ignores case): rename one")
		}
		add(profile.Validate(pool.Profile, time.Now()))
		if _, parks := backend.As[backend.Parker](pool.Backend); !parks && peak(comingWeek(pool.Profile)).Stopped > 0 {
			fault("stopped", "is not possible on this backend, which cannot keep stopped workers"+unwrapHint(pool.Backend))
		}
		if _, meters := backend.As[backend.UsageMeter](pool.Backend); !meters && spec.Resources.Disk > 0 {
			fault("resources.disk", "is not possible on this backend, which cannot measure a worker's disk use"+unwrapHint(pool.Backend))
		}
		if spec.JobStarted.Script != "" && !runsJobHook(pool.Backend) {
			fault("job_started", "is not possible on this backend, which cannot keep a job's steps from running"+unwrapHint(pool.Backend))
		}
		if _, keeps := backend.As[backend.Keeper](pool.Backend); !keeps && spec.KeepFailed > 0 {
			fault("keep_failed", "is not possible on this backend, which cannot keep a worker's files"+cmp.Or(unwrapHint(pool.Backend), ": remove it, or use the docker backend"))
		}
		if key := [2]string{spec.Name, pool.Scope.URL()}; served[key] {
			fault("", "is served twice at "+pool.Scope.URL())
		} else {
			served[key] = true
		}
	}
	return faults
}

func runsJobHook(b backend.Backend) bool {
	runner, ok := backend.As[backend.JobHookRunner](b)
	return ok && runner.RunsJobHook()
}

// comingWeek returns each capacity that a profile has in the next seven days.
func comingWeek(p profile.Profile) (all []profile.Capacity) {
	const week = 7 * 24 * time.Hour
	const maxChanges = 2000
	at := time.Now()
	end := at.Add(week)
	for range maxChanges {
		c := p.Capacity(at)
		all = append(all, c)
		if !c.Until.After(at) || c.Until.After(end) {
			break
		}
		at = c.Until
	}
	return all
}

// peak is the most of each tier among some capacities.
func peak(capacities []profile.Capacity) (most profile.Capacity) {
	for _, c := range capacities {
		most.Max = max(most.Max, c.Max)
		most.Hot = max(most.Hot, c.Hot)
		most.Stopped = max(most.Stopped, c.Stopped)
	}
	return most
}

// comparableValue reports whether v is not nil and can be the operand of ==.
func comparableValue[T comparable](v T) bool {
	value := reflect.ValueOf(v)
	return value.IsValid() && value.Comparable()
}
