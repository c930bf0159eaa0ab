package admission_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/admission/admissiontest"
	"github.com/pitcrew/pitcrew/profile"
)

const gib = 1 << 30

func units(n float64) profile.Quantities { return profile.Quantities{profile.Units: n} }

func join(tb testing.TB, admitter admission.Admitter, owner string) admission.Member {
	tb.Helper()
	member, err := admitter.Join(tb.Context(), admission.JoinRequest{Owner: owner})
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = member.Close() }) // it fails where a test has spoilt the ledger
	return member
}

func decide(tb testing.TB, member admission.Member, s admission.State) admission.Decision {
	tb.Helper()
	decision, err := member.Sync(tb.Context(), s)
	require.NoError(tb, err)
	return decision
}

func TestInMemoryKeepsTheContract(t *testing.T) {
	admissiontest.Run(t, admissiontest.Subject{Open: func(*testing.T) admission.Admitter { return admission.InMemory() }})
}

func TestFileLockKeepsTheContract(t *testing.T) {
	admissiontest.Run(t, admissiontest.Subject{Open: func(t *testing.T) admission.Admitter { return admission.FileLock(t.TempDir()) }})
}

// contended is a nearly full host. Every profile has workers and wants more:
// two in three for jobs, and the rest to add to their spare ones.
func contended(profiles int) admission.State {
	s := admission.State{Budget: profile.Quantities{profile.CPUs: 4, profile.Memory: 8 * gib}}
	for i := range profiles {
		size := float64(1 + i%4)
		policy := admission.Policy{
			Profile: fmt.Sprint("profile-", i), Cost: profile.Quantities{profile.CPUs: size, profile.Memory: size * 2 * gib}, Max: 20, Weight: 1 + i%3,
		}
		if i%5 == 0 {
			policy.Reserved, policy.Borrowable = 1, i%2 == 0
		}
		pool := admission.Pool{Profile: policy.Profile, Jobs: 5, Leases: []admission.Leases{{Cost: policy.Cost, Working: 2}}}
		if i%3 == 0 {
			pool.Jobs, pool.Warm, pool.Leases[0].Working, pool.Leases[0].Spare = 0, 1, 1, 1
		}
		for name, amount := range policy.Cost {
			s.Budget[name] += 2 * amount
		}
		s.Policies, s.Pools = append(s.Policies, policy), append(s.Pools, pool)
	}
	return s
}

func BenchmarkDecision(b *testing.B) {
	for _, profiles := range []int{10, 1000} {
		b.Run(fmt.Sprint("profiles=", profiles), func(b *testing.B) {
			member, state := join(b, admission.InMemory(), "one"), contended(profiles)
			var started, retired int
			for _, grant := range decide(b, member, state).Grants {
				started, retired = started+grant.Start, retired+grant.Retire
				require.NotEmpty(b, grant.Withheld.Reason)
			}
			require.Positive(b, min(started, retired))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := member.Sync(b.Context(), state); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
