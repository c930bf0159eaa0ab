package github_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	sim "github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/profile"
)

func TestALastingRefusalReadsTheTokenLessAndLessOften(t *testing.T) {
	for _, grant := range []sim.Grant{{ReadOnly: true}, {Scopes: []string{"elsewhere"}}} {
		synctest.Test(t, func(t *testing.T) {
			w := simulate(t, sim.Options{})
			var renewals atomic.Int32
			token := profile.NewSecret(w.AddToken(grant))
			renew := func(context.Context) (profile.Secret, error) {
				renewals.Add(1)
				return token, nil
			}
			verifier, ok := w.scope(github.Options{URL: "github.com/acme", Token: token, Renew: renew}).(github.Verifier)
			require.True(t, ok)
			for range 360 {
				require.Error(t, verifier.Verify(t.Context()))
				pass(10 * time.Second)
			}
			assert.Less(t, renewals.Load(), int32(20), "in an hour")

			token = profile.NewSecret(w.Token())
			pass(5 * time.Minute)
			assert.NoError(t, verifier.Verify(t.Context()))
		})
	}
}
