package plan

import (
	"maps"
	"reflect"

	"github.com/pitcrew/pitcrew/profile"
)

// Cost is the most that the pool's next worker can be charged.
func (p *Pool) Cost() profile.Quantities {
	r := &p.Rollout
	switch {
	case r.Newest == nil:
		return p.Spec.Admission.Cost
	case r.FellBack():
		return Larger(r.Newest.Cost, r.Fallback.Cost)
	default:
		return r.Newest.Cost
	}
}

// costIsEnough reports whether the cost in a worker's marks, at which a later process would adopt it, covers its revision's.
func (w *Worker) costIsEnough() bool { return covers(w.Cost, w.Revision.Cost) }

// Larger returns the larger amount of each quantity. It may return a itself.
func Larger(a, b profile.Quantities) profile.Quantities {
	if covers(a, b) {
		return a
	}
	larger := maps.Clone(b)
	for name, amount := range a {
		larger[name] = max(larger[name], amount)
	}
	return larger
}

// sameCost is quick for the workers of one revision, which mostly share one map.
func sameCost(a, b profile.Quantities) bool {
	oneMap := reflect.ValueOf(a).Pointer() == reflect.ValueOf(b).Pointer()
	return oneMap || maps.Equal(a, b)
}

func covers(a, b profile.Quantities) bool {
	for name, amount := range b {
		if a[name] < amount {
			return false
		}
	}
	return true
}
