package admission

import (
	"errors"
	"fmt"
	"regexp"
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
	faults := []error{s.checkCounts(), s.Budget.Validate(), s.Limits.Validate()}
	for _, p := range s.Policies {
		faults = append(faults, p.Cost.Validate())
	}
	for _, p := range s.Pools {
		for _, l := range p.Leases {
			faults = append(faults, l.Cost.Validate())
		}
	}
	return errors.Join(faults...)
}

func (s State) checkCounts() (err error) {
	check := func(name string, counts ...int) {
		for _, n := range counts {
			if n < 0 || n > maxCount {
				err = fmt.Errorf("profile %s has a count of %d, which must be between 0 and %d", name, n, maxCount)
			}
		}
	}
	for _, p := range s.Policies {
		check(p.Profile, p.Max, p.Reserved, p.Weight)
	}
	for _, p := range s.Pools {
		check(p.Profile, p.Jobs, p.Warm)
		for _, l := range p.Leases {
			check(p.Profile, l.Working, l.Spare, l.Leaving)
		}
	}
	return err
}
