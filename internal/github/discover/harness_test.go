package discover_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	ownerURL = "https://github.com/mona"
	repoURL  = ownerURL + "/fleet"
)

// A world is a simulated GitHub, on which mona is a personal account, with a log of its answers.
type world struct {
	*githubtest.Server
	statuses []int
}

func simulate(t *testing.T, test func(*testing.T, *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		test(t, &world{Server: githubtest.New(githubtest.Options{Users: []string{"mona"}})})
	})
}

func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := w.Server.RoundTrip(r)
	if err == nil {
		w.statuses = append(w.statuses, resp.StatusCode)
	}
	return resp, err
}

// answers returns the statuses since it was last called.
func (w *world) answers() []int {
	statuses := w.statuses
	w.statuses = nil
	return statuses
}

func (w *world) token(url string, grant githubtest.Grant) github.Options {
	return github.Options{URL: url, Token: profile.NewSecret(w.AddToken(grant)), HTTPClient: &http.Client{Transport: w}}
}

var appKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

func (w *world) app(t *testing.T, url string, installations map[int64]githubtest.Grant) github.Options {
	t.Helper()
	key, err := appKey()
	require.NoError(t, err)
	w.AddApp(githubtest.App{ClientID: "Iv1.crew", PublicKey: &key.PublicKey, Installations: installations})
	text := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	app := &github.App{ClientID: "Iv1.crew", PrivateKey: profile.NewSecret(string(text))}
	return github.Options{URL: url, App: app, HTTPClient: &http.Client{Transport: w}}
}

func (w *world) spoil(fault githubtest.Fault) {
	w.Intercept(func(githubtest.Call) githubtest.Fault { return fault })
}
