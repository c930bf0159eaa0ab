package admission

import (
	"errors"
	"fmt"

	"github.com/pitcrew/pitcrew/profile"
)

// Check refuses policies that a budget could never honour. Its error joins a
// [*profile.FieldError] for each fault, with the arithmetic.
func Check(budget profile.Quantities, policies []Policy) error {
	var d dimensions
	d.reset(budget)
	total := d.of(budget)
	reserved := d.zero()
	firmReserved := d.zero()
	for _, p := range policies {
		reserved.add(d.of(p.Cost), p.Reserved)
		if !p.Borrowable {
			firmReserved.add(d.of(p.Cost), p.Reserved)
		}
	}
	say := func(i int, amount float64) string { return profile.Quantities{d.names[i]: d.plain(i, amount)}.String() }

	var faults []error
	for _, p := range policies {
		fault := func(field, problem string) {
			faults = append(faults, &profile.FieldError{Profile: p.Profile, Field: field, Problem: problem})
		}
		for i, cost := range d.of(p.Cost) {
			name := d.names[i]
			_, charged := p.Cost[name]
			switch {
			case !charged && (name == profile.CPUs || name == profile.Memory):
				fault("", fmt.Sprintf("has no cost in %s, which the budget limits: set resources.%[1]s or admission.cost.%[1]s", name))
			case cost == 0:
			case p.Reserved > 0 && reserved[i] > total[i]:
				fault("admission.reserved", fmt.Sprintf("does not fit: it reserves %s, all reservations add up to %s, and the budget has %s",
					say(i, cost*float64(p.Reserved)), say(i, reserved[i]), say(i, total[i])))
			case p.Reserved == 0 && cost > total[i]:
				fault("", fmt.Sprintf("can never start: it needs %s, and the budget has %s", say(i, cost), say(i, total[i])))
			case p.Reserved == 0 && cost > total[i]-firmReserved[i]:
				fault("", fmt.Sprintf("can never start: it needs %s, and the budget has %s, of which other profiles keep %s reserved",
					say(i, cost), say(i, total[i]), say(i, firmReserved[i])))
			}
		}
	}
	return errors.Join(faults...)
}
