package githubtest_test

import (
	"crypto/rand"
	"crypto/rsa"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

func TestEachHostHasTheAPIInItsOwnPlace(t *testing.T) {
	c := newClient(t, githubtest.Options{})
	for _, c.api = range []string{api, "https://api.acme.ghe.com", "http://git.example:8080/api/v3", "https://api.example/api/v3"} {
		a := c.signIn("acme").signedIn
		assert.Equal(t, strings.TrimSuffix(c.api, "/api/v3")+"/rest", a.URL)
		assert.True(t, strings.HasPrefix(a.raw, bom))
	}
	for _, c.api = range []string{api + "/api/v3", "https://github.com/api/v3", "https://acme.ghe.com/api/v3", "https://git.example"} {
		c.want(404, c.registrationToken("/orgs/acme", c.Token()))
	}
}

func TestTokenGetsOnlyWhatItWasGranted(t *testing.T) {
	c := newClient(t, githubtest.Options{})
	token := c.AddToken(githubtest.Grant{Scopes: []string{"acme"}})
	c.want(201, c.registrationToken("/repos/Acme/app", token))
	c.want(404, c.registrationToken("/orgs/other", token))
	c.want(403, c.registrationToken("/orgs/acme", c.AddToken(githubtest.Grant{ReadOnly: true})))

	registration := c.want(201, c.registrationToken("/orgs/acme", token)).Token
	elsewhere := `{"runner_event":"register","url":"https://github.com/other"}`
	c.want(404, c.do("POST", api+"/actions/runner-registration", "RemoteAuth "+registration, elsewhere))
	c.want(401, c.do("POST", api+"/actions/runner-registration", "Bearer "+registration, elsewhere))

	c.RevokeToken(token)
	c.want(401, c.registrationToken("/orgs/acme", token))
}

func TestRepositoryTellsItsVisibility(t *testing.T) {
	c := newClient(t, githubtest.Options{})
	c.SetVisibility("acme/open", githubtest.Public)
	c.SetVisibility("acme/gone", githubtest.Missing)
	auth := "Bearer " + c.Token()
	assert.Equal(t, "private", c.do("GET", api+"/repos/acme/app", auth, "").Visibility)
	assert.Equal(t, "public", c.do("GET", api+"/repos/acme/Open", "", "").Visibility)
	c.want(404, c.do("GET", api+"/repos/acme/app", "", ""))
	c.want(404, c.do("GET", api+"/repos/acme/gone", auth, ""))
	c.want(401, c.do("GET", api+"/repos/acme/open", "Bearer wrong", ""))
}

func TestAppSignsInWithAGoodJWTOnly(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	otherKey, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	c := newClient(t, githubtest.Options{})
	c.AddApp(githubtest.App{ID: 12, ClientID: "Iv1.x", PublicKey: &key.PublicKey,
		Installations: map[int64]githubtest.Grant{7: {Scopes: []string{"acme", "enterprises/big"}}}})
	bearer := func(key *rsa.PrivateKey, issuer string, life time.Duration) string {
		now := time.Now()
		claims := jwt.MapClaims{"iss": issuer, "iat": now.Unix() - 60, "exp": now.Add(life).Unix()}
		token, err := jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(key)
		require.NoError(t, err)
		return "Bearer " + token
	}

	good := bearer(key, "Iv1.x", 8*time.Minute)
	assert.EqualValues(t, 7, c.do("GET", api+"/orgs/acme/installation", good, "").ID)
	assert.EqualValues(t, 7, c.do("GET", api+"/repos/acme/app/installation", bearer(key, "12", time.Minute), "").ID)
	c.want(404, c.do("GET", api+"/orgs/other/installation", good, ""))
	c.want(404, c.do("POST", api+"/app/installations/8/access_tokens", good, ""))

	tokens := api + "/app/installations/7/access_tokens"
	token := c.want(201, c.do("POST", tokens, good, "")).Token
	c.want(201, c.registrationToken("/orgs/acme", token))
	c.want(403, c.registrationToken("/enterprises/big", token))
	for _, bad := range []string{
		bearer(otherKey, "12", time.Minute), bearer(key, "13", time.Minute),
		bearer(key, "12", -time.Second), bearer(key, "12", 11*time.Minute),
	} {
		c.want(401, c.do("POST", tokens, bad, ""))
	}
}

func TestAdminTokenExpiresWhenItSaysOrOnRequest(t *testing.T) {
	simulate(t, githubtest.Options{}, func(c client) {
		s := c.signIn("acme")
		var claims jwt.RegisteredClaims
		_, _, err := jwt.NewParser().ParseUnverified(s.signedIn.Token, &claims)
		require.NoError(c, err)
		time.Sleep(time.Until(claims.ExpiresAt.Time) - time.Second)
		c.want(200, s.call("GET", sets, ""))
		time.Sleep(time.Second)
		c.refused(401, "InvalidTokenException", s.call("GET", sets, ""))

		s = c.signIn("acme")
		c.ExpireAdminTokens()
		c.want(401, s.call("GET", sets, ""))
		c.want(200, c.signIn("acme").call("GET", sets, ""))
	})
}
