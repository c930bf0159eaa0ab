package github_test

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/golang-jwt/jwt/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	sim "github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/profile"
)

var appKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return key
})

func appPEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(appKey())}))
}

// app installs an App as installation 7, and returns the credential that the operator gives for it.
func (w world) app(grant sim.Grant, clientID string, installation int64) *github.App {
	w.AddApp(sim.App{ID: 42, ClientID: "Iv1.made-up", PublicKey: &appKey().PublicKey, Installations: map[int64]sim.Grant{7: grant}})
	return &github.App{ClientID: clientID, InstallationID: installation, PrivateKey: profile.NewSecret(appPEM())}
}

func TestAppSignsInByEitherIDAndKeepsWorkingPastItsTokens(t *testing.T) {
	for id, installation := range map[string]int64{"Iv1.made-up": 0, "42": 7} {
		for _, url := range []string{repoURL, "git.example.com/acme"} {
			synctest.Test(t, func(t *testing.T) {
				w := simulate(t, sim.Options{})
				p := w.listen(w.scope(github.Options{URL: url, App: w.app(sim.Grant{}, id, installation)}).Listener(linux), 1, "")
				assert.Equal(t, 1, w.Calls(sim.OpInstallationToken))
				pass(3 * time.Hour)
				w.registerMany(p, "pc-", 1)
				assert.Empty(t, p.faults())
			})
		}
	}
}

func TestAppTokenIsValidOnAClockAMinuteOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		var claims jwt.RegisteredClaims
		w.Intercept(func(call sim.Call) sim.Fault {
			if call.Op == sim.OpInstallationToken {
				_, _, err := jwt.NewParser().ParseUnverified(strings.TrimPrefix(call.Request.Header.Get("Authorization"), "Bearer "), &claims)
				assert.NoError(t, err)
			}
			return sim.Fault{}
		})
		w.registerMany(w.scope(github.Options{App: w.app(sim.Grant{}, "42", 7)}).Listener(linux), "pc-", 1)
		for _, skew := range []time.Duration{-time.Minute, time.Minute} {
			server := time.Now().Add(skew)
			assert.True(t, claims.IssuedAt.Before(server))
			assert.WithinRange(t, claims.ExpiresAt.Time, server, server.Add(10*time.Minute))
		}
	})
}

func TestHundredListenersShareOneSignInAndOneGroupLookUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{Latency: 100 * time.Millisecond})
		w.AddRunnerGroup(sim.RunnerGroup{Scope: "acme", Name: "Big & fast"})
		scope := w.scope(github.Options{URL: "github.com/acme"})
		var pools []*pool
		for i := range 100 {
			pools = append(pools, w.listen(scope.Listener(github.ScaleSet{Name: fmt.Sprint("set-", i), RunnerGroup: "Big & fast"}), 1, ""))
		}
		pass(600 * time.Millisecond)
		for _, p := range pools {
			assert.True(t, p.last().Connected)
		}
		assert.Equal(t, "Big & fast", w.ScaleSets()[0].RunnerGroup)
		for _, op := range []sim.Op{sim.OpRegistrationToken, sim.OpSignIn, sim.OpFindGroup} {
			assert.Equal(t, 1, w.Calls(op), op)
		}
	})
}

func TestCallerThatGivesUpDoesNotFailTheSharedSignIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{Latency: time.Second})
		l := w.listener(linux)
		ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		defer cancel()
		go func() {
			_, err := l.Register(ctx, "hurried")
			assert.ErrorIs(t, err, context.DeadlineExceeded)
		}()
		pass(0)
		w.registerMany(l, "patient-", 1)
		assert.Equal(t, 1, w.Calls(sim.OpRegistrationToken))
	})
}

func TestSignInOutlastsRefusalsOfANewRegistrationToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		w.spoil(sim.OpSignIn, 4, sim.Fault{Status: http.StatusForbidden})
		p := w.serve(1)
		pass(10 * time.Second)
		assert.True(t, p.last().Connected)
		assert.Empty(t, p.faults())
	})
}

func TestFaultsOfTheOperatorsNameTheRemedyAndAreRetriedSlowly(t *testing.T) {
	token := func(url string, grant sim.Grant) func(world) github.Options {
		return func(w world) github.Options {
			return github.Options{URL: url, Token: profile.NewSecret(w.AddToken(grant))}
		}
	}
	app := func(grant sim.Grant, id string, installation int64) func(world) github.Options {
		return func(w world) github.Options { return github.Options{App: w.app(grant, id, installation)} }
	}
	readOnly, elsewhere := sim.Grant{ReadOnly: true}, sim.Grant{Scopes: []string{"elsewhere"}}
	for _, c := range []struct {
		options     func(world) github.Options
		group, want string
	}{
		{func(world) github.Options { return github.Options{Token: profile.NewSecret("made-up")} }, "", "the token was rejected"},
		{token(repoURL, readOnly), "", `repo scope, and a fine-grained one the repository permission "Administration"`},
		{token("github.com/acme", readOnly), "", `admin:org scope, and a fine-grained one the organization permission "Self-hosted runners" (read and write) and "Administration" (read)`},
		{token("github.com/enterprises/big", readOnly), "", "manage_runners:enterprise"},
		{token(repoURL, elsewhere), "", "the repository https://github.com/acme/app does not exist"},
		{token("github.com/someone", elsewhere), "", "for a personal account must name one repository"},
		{token("github.com/acme", sim.Grant{}), "gpus", `no runner group "gpus": create it`},
		{token(repoURL, sim.Grant{}), "gpus", "remove runner_group"},
		{app(readOnly, "42", 7), "", `the App needs the repository permission "Administration"`},
		{app(elsewhere, "42", 0), "", "the App is not installed"},
		{app(sim.Grant{}, "42", 8), "", "correct installation_id"},
		{app(sim.Grant{}, "43", 7), "", "check client_id"},
	} {
		t.Run(c.want, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := simulate(t, sim.Options{})
				p := w.listen(w.scope(c.options(w)).Listener(github.ScaleSet{Name: "linux", RunnerGroup: c.group}), 1, "")
				pass(10 * time.Minute)
				require.Len(t, p.faults(), 1)
				t.Log(p.last().Err)
				require.ErrorContains(t, p.last().Err, c.want)
				require.NotErrorIs(t, p.last().Err, github.ErrThrottled)
				assert.LessOrEqual(t, w.Calls(sim.OpRegistrationToken), 21)
				assert.Empty(t, w.ScaleSets())
			})
		})
	}
}

func TestPublicRepositoryIsRefusedUntilItIsPrivate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		w.SetVisibility("acme/app", sim.Public)
		p := w.serve(1)
		require.ErrorContains(t, p.last().Err, "pull requests from forks would run on this host")
		_, err := p.Register(t.Context(), "pc-1")
		require.ErrorContains(t, err, "`allow_public: true`")
		assert.Empty(t, w.ScaleSets())

		w.SetVisibility("acme/app", sim.Internal)
		pass(40 * time.Second)
		assert.True(t, p.last().Connected)
	})
}

func TestPublicRepositoryIsServedWhenAllowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		w.SetVisibility("acme/app", sim.Public)
		p := w.listen(w.scope(github.Options{AllowPublic: true}).Listener(linux), 1, "")
		w.queue(1)
		assert.Equal(t, 1, p.last().Assigned)
	})
}

func TestRepositoryThatTurnsPublicGetsNoMoreRunners(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		l := w.listener(linux)
		w.registerMany(l, "pc-", 1)
		w.SetVisibility("acme/app", sim.Public)
		pass(15 * time.Minute)
		_, err := l.Register(t.Context(), "late")
		require.ErrorContains(t, err, "is public")
		assert.NoError(t, l.Deregister(t.Context(), "pc-0"))
	})
}

func TestFaultOfTheRESTAPIDoesNotStopARepositoryThatWasPrivate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		l := w.listener(linux)
		w.registerMany(l, "early-", 1)
		pass(15 * time.Minute)
		w.spoil(sim.OpGetRepository, always, sim.Fault{Hang: true})
		assert.Equal(t, 5*time.Second, w.registerMany(l, "late-", 1))
	})
}

func TestUnknownVisibilityIsNotTakenForPrivate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		w.spoil(sim.OpGetRepository, always, sim.Fault{Status: http.StatusOK, Body: "{}"})
		require.ErrorContains(t, w.serve(1).last().Err, "read the repository")
		assert.Empty(t, w.ScaleSets())
	})
}

func TestErrorsHoldNoSecretEvenIfTheServerEchoesIt(t *testing.T) {
	for _, op := range []sim.Op{sim.OpRegistrationToken, sim.OpCreateSession, sim.OpPoll} {
		for _, drop := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				w := simulate(t, sim.Options{Acquire: true})
				secrets := make(chan []string, 1)
				w.Intercept(func(call sim.Call) sim.Fault {
					if call.Op != op || len(secrets) > 0 {
						return sim.Fault{}
					}
					sent := []string{strings.Fields(call.Request.Header.Get("Authorization"))[1], call.Request.URL.RawQuery}
					secrets <- sent
					if drop {
						return sim.Fault{DropReply: true}
					}
					return sim.Fault{Status: http.StatusBadRequest, Body: fmt.Sprintf(`{"message":"\u001b[2J %s"}`, sent)}
				})
				p := w.serve(1)
				pass(time.Minute)
				require.NotEmpty(t, p.faults())
				for _, secret := range append(<-secrets, "\x1b") {
					if secret != "" {
						assert.NotContains(t, fmt.Sprint(p.all()), secret)
					}
				}
			})
		}
	}
}

func TestEachKindOfHostHasItsAPI(t *testing.T) {
	for url, want := range map[string]string{
		"github.com/acme":                   "https://api.github.com/orgs/acme",
		"corp.ghe.com/enterprises/big":      "https://api.corp.ghe.com/enterprises/big",
		"git.example.com:8443/acme":         "https://git.example.com:8443/api/v3/orgs/acme",
		"http://github.localhost:8080/acme": "http://github.localhost:8080/api/v3/orgs/acme",
		"http://github.localhost/acme":      "http://api.github.localhost/orgs/acme",
	} {
		synctest.Test(t, func(t *testing.T) {
			w := simulate(t, sim.Options{})
			var called []string
			client := &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
				called = append(called, r.URL.String())
				return w.RoundTrip(r)
			})}
			_, err := w.scope(github.Options{URL: url, HTTPClient: client}).Listener(linux).Runners(t.Context())
			require.NoError(t, err)
			assert.Equal(t, want+"/actions/runners/registration-token", called[0])
		})
	}
}
