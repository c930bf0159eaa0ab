package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/profile"
)

func TestAProfileCostsTheMostThatAnyOfItsPoolsDoes(t *testing.T) {
	merged, costs := plan.Merge([]admission.Policy{
		{Profile: "a", Cost: profile.Quantities{"cpus": 2, "licences": 1}},
		{Profile: "b", Cost: profile.Quantities{"cpus": 1}},
		{Profile: "a", Cost: profile.Quantities{"cpus": 4}},
	})
	assert.Equal(t, profile.Quantities{"cpus": 4, "licences": 1}, costs["a"])
	assert.Equal(t, []admission.Policy{{Profile: "a", Cost: costs["a"]}, {Profile: "b", Cost: profile.Quantities{"cpus": 1}}}, merged)
}

func TestAnAutomaticBudgetLeavesATenthOfTheHost(t *testing.T) {
	host := profile.Quantities{profile.CPUs: 10, profile.Memory: 10 << 30}
	assert.Equal(t, profile.Quantities{profile.CPUs: 9, profile.Memory: 9 << 30}, plan.AutoBudget(host, nil))
	assert.Equal(t, profile.Quantities{profile.CPUs: 4, profile.Memory: 9 << 30}, plan.AutoBudget(host, profile.Quantities{profile.CPUs: 4}))
}

func TestAProfileAboveTheBudgetIsRefused(t *testing.T) {
	specs := []profile.Spec{{Name: "large", Resources: profile.Resources{CPUs: 8}}}
	require.NoError(t, plan.Check(profile.Quantities{profile.CPUs: 8}, specs))
	require.ErrorContains(t, plan.Check(profile.Quantities{profile.CPUs: 7}, specs), "large")
}
