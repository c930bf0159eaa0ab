package admission_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/profile"
)

func TestDescribeSaysWhatIsNeededAndWhoHoldsIt(t *testing.T) {
	budget := []admission.Usage{
		{Quantity: "cpus", Total: 14, Holders: []admission.Holder{{Profile: "lint", Amount: 2}, {Profile: "build", Amount: 10}}},
		{Quantity: "memory", Total: 56 * gib, Holders: []admission.Holder{{Profile: "mac", Amount: 48 * gib, Owner: "second"}}},
		{Quantity: "units", Total: 4},
	}
	for want, withheld := range map[string]admission.Withheld{
		"":                               {},
		"at its max":                     {Reason: admission.AtMax},
		"idle workers are making room":   {Reason: admission.MakingRoom, Needs: units(1)},
		"behind lint, needs 1 more unit": {Reason: admission.Queued, Behind: "lint", Needs: units(1)},
		"the host is over its budget":    {Reason: admission.OverBudget},
		"a_later_reason":                 {Reason: "a_later_reason"},

		"waiting for another process to report what it uses":             {Reason: admission.Unaccounted},
		"the unused capacity is reserved for others, needs 2 more units": {Reason: admission.Reserved, Needs: units(2)},
		"too large for the budget, needs 0.5 more gpus":                  {Reason: admission.TooLarge, Needs: profile.Quantities{"gpus": 0.5}},
		"next in line, needs 2 more cpus (build holds 10 of 14)":         {Reason: admission.NextInLine, Needs: profile.Quantities{"cpus": 2}},

		"waiting for spare capacity, needs 1 more cpu (build holds 10 of 14) and 4GiB more memory (mac of owner second holds 48GiB of 56GiB)": {
			Reason: admission.NoSpare, Needs: profile.Quantities{"cpus": 1, "memory": 4 * gib},
		},
	} {
		assert.Equal(t, want, withheld.Describe(budget))
	}
}
