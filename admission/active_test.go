package admission_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
)

type activeSyncer interface {
	SyncActive(context.Context, admission.State) (admission.Decision, error)
}

// Two members contend for a small budget with equal shares, so that most grants depend on who was served last.
func TestLeavingOutIdlePoolsChangesNoDecision(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		whole, partial := admission.InMemory(), admission.InMemory()
		var wholeMembers, partialMembers []admission.Member
		for _, owner := range []string{"a", "b"} {
			wholeMembers = append(wholeMembers, join(t, whole, owner))
			partialMembers = append(partialMembers, join(t, partial, owner))
		}
		for round := range 100 {
			member := random.IntN(2)
			state := mostlyIdle(random)
			want := decide(t, wholeMembers[member], state)

			active := state
			active.Pools = nil
			var wantGrants []admission.Grant
			idleGrants := map[string]admission.Grant{}
			for i, pool := range state.Pools {
				idle := pool.Jobs+pool.Warm+len(pool.Leases) == 0
				if sample, sampled := idleGrants[pool.Profile]; idle && sampled {
					require.Equal(t, sample, want.Grants[i], "a profile's idle pools are granted the same")
					continue
				}
				if idle {
					idleGrants[pool.Profile] = want.Grants[i]
				}
				active.Pools = append(active.Pools, pool)
				wantGrants = append(wantGrants, want.Grants[i])
			}
			want.Grants = wantGrants

			got, err := partialMembers[member].(activeSyncer).SyncActive(t.Context(), active)
			require.NoError(t, err)
			require.Equal(t, want, got, "seed %d, round %d", seed, round)
		}
	}
}

func mostlyIdle(random *rand.Rand) admission.State {
	state := admission.State{Budget: units(4)}
	for i := range 3 {
		name := fmt.Sprint("p", i)
		state.Policies = append(state.Policies, admission.Policy{Profile: name, Cost: units(1), Max: 2})
		for scope := range 5 {
			pool := admission.Pool{Profile: name, Scope: fmt.Sprint(scope)}
			switch random.IntN(20) {
			case 0, 1, 2, 3:
				pool.Jobs = 1
			case 4:
				pool.Warm = 1
			case 5:
				pool.Leases = []admission.Leases{{Cost: units(1), Working: 1}}
			case 6:
				pool.Leases = []admission.Leases{{Cost: units(1), Spare: 1}}
			}
			state.Pools = append(state.Pools, pool)
		}
	}
	return state
}
