package admission

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// maxCount bounds the work of a plan, and is far above what GitHub allows.
const maxCount = 1_000_000

var validOwner = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

func checkOwner(owner string) error {
	if !validOwner.MatchString(owner) {
		return fmt.Errorf("%q is not an owner's id: it has up to 64 letters, digits, dashes and underscores", owner)
	}
	return nil
}

// validate keeps a state that no plan could use out of a ledger that others read.
func (s State) validate() error {
	faults := []error{s.Budget.Validate(), s.Limits.Validate()}
	counts := func(name string, counts ...int) {
		if slices.Min(counts) < 0 || slices.Max(counts) > maxCount {
			faults = append(faults, fmt.Errorf("profile %s has a count below 0 or above %d", name, maxCount))
		}
	}
	for _, p := range s.Policies {
		counts(p.Profile, p.Max, p.Reserved, p.Weight)
		faults = append(faults, p.Cost.Validate())
	}
	for _, p := range s.Pools {
		counts(p.Profile, p.Jobs, p.Warm)
		for _, l := range p.Leases {
			counts(p.Profile, l.Working, l.Spare, l.Leaving)
			faults = append(faults, l.Cost.Validate())
		}
	}
	return errors.Join(faults...)
}
