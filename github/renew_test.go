package github_test

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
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

func (w world) verify(options github.Options) error {
	verifier, ok := w.scope(options).(github.Verifier)
	require.True(w.t, ok)
	return verifier.Verify(w.t.Context())
}

func renewTo(text string, calls *atomic.Int32) func(context.Context) (profile.Secret, error) {
	return func(context.Context) (profile.Secret, error) {
		calls.Add(1)
		return profile.NewSecret(text), nil
	}
}

func TestTokenThatLacksAPermissionIsRenewedOnce(t *testing.T) {
	for _, grant := range []sim.Grant{{ReadOnly: true}, {Scopes: []string{"elsewhere"}}} {
		synctest.Test(t, func(t *testing.T) {
			w := simulate(t, sim.Options{})
			var renewals atomic.Int32
			options := github.Options{URL: "github.com/acme", Token: profile.NewSecret(w.AddToken(grant)), Renew: renewTo(w.Token(), &renewals)}
			p := w.listen(w.scope(options).Listener(linux), 1, "")
			pass(3 * time.Hour)
			w.registerMany(p, "pc-", 1)
			assert.Empty(t, p.faults())
			assert.EqualValues(t, 1, renewals.Load())
		})
	}
}

func TestBadReplacementDoesNotDisplaceATokenThatWasRejectedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		w.spoil(sim.OpRegistrationToken, 1, sim.Fault{Status: http.StatusUnauthorized})
		p := w.listen(w.scope(github.Options{Renew: renewTo("half-writ", new(atomic.Int32))}).Listener(linux), 1, "")
		require.ErrorContains(t, p.last().Err, "the token was rejected")
		pass(time.Minute)
		assert.True(t, p.last().Connected)
	})
}

func TestRenewedTokenDoesNotKeepTheOldOnesExpiry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		old := w.AddToken(sim.Grant{})
		client := &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
			resp, err := w.RoundTrip(r)
			if err == nil && r.Header.Get("Authorization") == "Bearer "+old {
				resp.Header.Set("GitHub-Authentication-Token-Expiration", "2000-01-02 00:00:00 UTC")
			}
			return resp, err
		})}
		options := github.Options{Token: profile.NewSecret(old), Renew: renewTo(w.Token(), new(atomic.Int32)), HTTPClient: client}
		p := w.listen(w.scope(options).Listener(linux), 1, "")
		require.NotZero(t, p.last().CredentialExpires)
		w.RevokeToken(old)
		pass(2 * time.Hour)
		w.registerMany(p, "pc-", 1)
		w.queue(1)
		assert.Zero(t, p.last().CredentialExpires)
	})
}

func TestOutageOrRateLimitIsNoRejection(t *testing.T) {
	for _, fault := range []sim.Fault{{Status: http.StatusBadGateway}, {Status: http.StatusForbidden, Body: `{"message":"API rate limit exceeded"}`}} {
		synctest.Test(t, func(t *testing.T) {
			w := simulate(t, sim.Options{})
			w.spoil(sim.OpRegistrationToken, always, fault)
			var renewals atomic.Int32
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			err := w.scope(github.Options{Renew: renewTo("other", &renewals)}).(github.Verifier).Verify(ctx)
			require.Error(t, err)
			require.NotErrorIs(t, err, github.ErrRejected)
			assert.Zero(t, renewals.Load())
		})
	}
}

func TestRemedyOfA403NamesItsCause(t *testing.T) {
	for _, c := range []struct{ message, sso, want string }{
		{"The acme organization has an IP allow list enabled, and your IP address is not permitted.", "", "add the public address of this host"},
		{"Resource protected by organization SAML enforcement.", "", "the token from the variable CI_TOKEN is not authorized"},
		{"Forbidden", "required; url=https://github.com/orgs/acme/sso?authorization_request=made-up", "SAML single sign-on"},
		{"The acme organization has enabled OAuth App access restrictions.", "", "ask an owner to approve it"},
		{"acme forbids access via a personal access token (classic).", "", "type and lifetime the policy allows"},
		{"Sorry. Your account was suspended.", "", "belongs to a suspended account"},
		{"Repository was archived so is read-only.", "", "fix the problem in GitHub's message"},
	} {
		synctest.Test(t, func(t *testing.T) {
			w := simulate(t, sim.Options{})
			w.spoil(sim.OpRegistrationToken, always, sim.Fault{
				Status: http.StatusForbidden, Header: http.Header{"X-GitHub-SSO": {c.sso}}, Body: fmt.Sprintf(`{"message":%q}`, c.message),
			})
			err := w.verify(github.Options{URL: "github.com/acme", Source: "the variable CI_TOKEN"})
			require.ErrorIs(t, err, github.ErrRejected)
			assert.Contains(t, err.Error(), c.message)
			assert.Contains(t, err.Error(), c.want)
			assert.NotContains(t, err.Error(), "admin:org")
			assert.NotContains(t, err.Error(), "authorization_request")
		})
	}
}

func TestRemedyAsksForARestartOnlyIfTheTokenIsNotReadAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		options := github.Options{Token: profile.NewSecret("made-up"), Source: "the vault"}
		assert.Regexp(t, "replace the token from the vault and restart$", w.verify(options).Error())
		options.Renew = renewTo("made-up", new(atomic.Int32))
		assert.Regexp(t, "replace the token from the vault$", w.verify(options).Error())
		assert.Equal(t, 2, w.Calls(sim.OpRegistrationToken), "the same token is not tried twice")
	})
}

func TestRotatedAppKeyIsRejectedUntilItIsRenewed(t *testing.T) {
	next, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	nextPEM := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(next)})
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		app := w.app(sim.Grant{}, "Iv1.made-up", 7)
		var renewals atomic.Int32
		p := w.listen(w.scope(github.Options{App: app, Renew: renewTo(string(nextPEM), &renewals)}).Listener(linux), 1, "")

		w.RotateAppKey(app.ClientID, &next.PublicKey)
		require.ErrorIs(t, w.verify(github.Options{App: app}), github.ErrRejected)
		pass(20 * time.Minute)
		w.registerMany(p, "early-", 1)
		assert.Zero(t, renewals.Load(), "an installation token outlives the key")

		pass(2 * time.Hour)
		w.registerMany(p, "late-", 1)
		assert.EqualValues(t, 1, renewals.Load())
		assert.Empty(t, p.faults())
	})
}
