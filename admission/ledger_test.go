package admission

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzLedger shows that any ledger that opens can be planned within the budget, and opens again.
func FuzzLedger(f *testing.F) {
	sample, err := os.ReadFile("testdata/ledger-format-1.json")
	require.NoError(f, err)
	f.Add(sample)
	random := rand.New(rand.NewPCG(1, 1))
	odd := []string{"0", "1", "3", "0.001", "-1", "1000", "1125899906842624", "18446744073709551615", "null"}
	number := regexp.MustCompile(`[0-9.]+`)
	for range 200 {
		f.Add(number.ReplaceAllFunc(sample, func(was []byte) []byte {
			if random.IntN(10) > 0 {
				return was
			}
			return []byte(odd[random.IntN(len(odd))])
		}))
	}

	f.Fuzz(func(t *testing.T, content []byte) {
		l, err := decodeLedger(content)
		if err != nil {
			require.Regexp(t, "delete it|upgrade this one", err.Error())
			return
		}
		for _, e := range slices.Clone(l.Members) {
			state := e.State
			before := l.sync(e.Owner, withoutDemand(state))
			after := l.sync(e.Owner, state)
			require.Len(t, after.Grants, len(state.Pools))
			for i, usage := range after.Budget {
				require.LessOrEqual(t, usage.Held, max(usage.Total, before.Budget[i].Held))
			}
		}
		written, err := json.Marshal(l)
		require.NoError(t, err)
		_, err = decodeLedger(written)
		require.NoError(t, err)
	})
}
