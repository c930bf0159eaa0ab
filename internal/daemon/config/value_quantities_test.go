package config

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/profile"
)

func TestABudgetIsUnitsQuantitiesOrAuto(t *testing.T) {
	for typed, want := range map[string]Budget{
		"":                            {},
		"8":                           {Quantities: Quantities{"units": 8}},
		`"0.5"`:                       {Quantities: Quantities{"units": 0.5}},
		"Auto":                        {Auto: true},
		"{cpus: 14, memory: 56 GB}":   {Quantities: Quantities{"cpus": 14, "memory": 56 << 30}},
		"{gpus: 2, tpus: 0, cuda: 1}": {Quantities: Quantities{"gpus": 2, "tpus": 0, "cuda": 1}},
	} {
		d, _ := load(t, clean+"admission:\n  budget: "+typed)
		assert.Equal(t, want, d.Admission.Budget, typed)
	}
}

func TestAClaimReachesItsProfile(t *testing.T) {
	d, _ := load(t, clean+"  lint: {admission: {cost: {memory: 1g}, reserved: 2, borrowable: yes, weight: 3}}")
	assert.Equal(t, profile.Admission{Cost: profile.Quantities{"memory": 1 << 30}, Reserved: 2, Borrowable: true, Weight: 3},
		d.Profiles[2].Value.Profile("lint").Spec().Admission)
}

func TestABadAmountGetsOneMessageThatNamesIt(t *testing.T) {
	for typed, want := range map[string]string{
		"admission: {budget: {cpu: 4}}":              "f.yml:12:22: admission.budget.cpu is not a quantity that PitCrew measures: did you mean cpus?",
		"admission: {budget: {CPUs: 4}}":             "did you mean cpus?",
		"admission: {budget: {mem: 4g}}":             "did you mean memory?",
		"admission: {budget: {RAM: 4g}}":             "did you mean memory?",
		"admission: {budget: {memroy: 4g}}":          "did you mean memory?",
		"admission: {budget: {cpus:4}}":              "put a space after the colon",
		"admission: {budget: {cpus: }}":              "has no amount",
		"admission: {budget: {cpus: [4]}}":           "must be one value",
		"admission: {budget: {cpus: -1}}":            `admission.budget.cpus is "-1", and must be 0 or between`,
		"admission: {budget: {memory: 56}}":          "is 56 with no unit",
		"admission: {budget: {my disk: 1}}":          "is not a quantity's name",
		"admission: {budget: 8GiB}":                  "must be auto, a number of units, or a mapping",
		"admission: {budget: [8]}":                   "is a list",
		"admission: {budget: 0.0001}":                "must be 0 or between",
		"budget: 8":                                  "did you mean admission.budget?",
		"  a: {reserved: 1}":                         "did you mean admission.reserved?",
		"  a: {admission: {cost: auto}}":             `profiles.a.admission.cost is "auto", and must be a number of units`,
		"  a: {admission: {weight: 0}}":              "must be at least 1",
		"  a: {admission: {cost: ghp_SECRETSECRET}}": secretProblem,
	} {
		got := faultsOf(t, clean+typed)
		assert.Contains(t, got, want, typed)
		assert.NotContains(t, got, "\n", typed)
	}
}
