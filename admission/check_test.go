package admission_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/profile"
)

func TestCheckRefusesWhatCouldNeverRun(t *testing.T) {
	type policies = []admission.Policy
	firm := admission.Policy{Profile: "firm", Cost: units(4), Reserved: 1}
	lent := admission.Policy{Profile: "lent", Cost: units(3), Reserved: 2, Borrowable: true}
	for name, test := range map[string]struct {
		budget   profile.Quantities
		policies policies
		faults   []string
	}{
		"no budget":                       {nil, policies{firm, lent}, nil},
		"an exact fit":                    {units(8), policies{firm, {Profile: "a", Cost: units(4)}}, nil},
		"tenths that add up":              {units(0.3), policies{{Profile: "a", Cost: units(0.1), Reserved: 3}}, nil},
		"a fit only on borrowed capacity": {units(8), policies{lent, {Profile: "a", Cost: units(8)}}, nil},
		"a cost of 0 on purpose":          {profile.Quantities{"cpus": 2, "licences": 0}, policies{{Profile: "a", Cost: profile.Quantities{"cpus": 0}}}, nil},

		"a cost above the budget": {units(8), policies{{Profile: "a", Cost: units(9)}}, []string{
			"profiles.a can never start: it needs 9 units, and the budget has 8 units",
		}},
		"a cost above what firm reservations leave": {units(8), policies{firm, {Profile: "a", Cost: units(6)}}, []string{
			"profiles.a can never start: it needs 6 units, and the budget has 8 units, of which other profiles keep 4 units reserved",
		}},
		"too many reservations": {units(8), policies{firm, lent}, []string{
			"profiles.firm.admission.reserved does not fit: it reserves 4 units, all reservations add up to 10 units, and the budget has 8 units",
			"profiles.lent.admission.reserved does not fit: it reserves 6 units, all reservations add up to 10 units, and the budget has 8 units",
		}},
		"a fault in each quantity": {profile.Quantities{"cpus": 2, "memory": gib}, policies{{Profile: "a", Cost: profile.Quantities{"memory": 2 * gib}}}, []string{
			"profiles.a has no cost in cpus, which the budget limits: set resources.cpus or admission.cost.cpus",
			"profiles.a can never start: it needs 2GiB memory, and the budget has 1GiB memory",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			err := admission.Check(test.budget, test.policies)
			if test.faults == nil {
				require.NoError(t, err)
				return
			}
			require.EqualError(t, err, strings.Join(test.faults, "\n"))
			require.ErrorAs(t, err, new(*profile.FieldError))
		})
	}
}
