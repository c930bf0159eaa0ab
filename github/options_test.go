package github_test

import (
	"context"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	sim "github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/profile"
)

func TestUnusableOptionsAreRefusedWithTheCause(t *testing.T) {
	token := profile.NewSecret("hunter2")
	app := &github.App{ClientID: "42", PrivateKey: profile.NewSecret(appPEM())}
	for want, options := range map[string]github.Options{
		"the URL is empty":      {Token: token},
		"no credential":         {URL: repoURL, Token: profile.NewSecret(" \n")},
		"keep one":              {URL: repoURL, Token: token, App: app},
		"give only the token":   {URL: repoURL, Token: profile.NewSecret("Bearer hunter2")},
		"use a classic token":   {URL: "github.com/enterprises/big", App: app},
		"no client_id":          {URL: repoURL, App: &github.App{PrivateKey: app.PrivateKey}},
		"not an RSA key":        {URL: repoURL, App: &github.App{ClientID: "42", PrivateKey: token}},
		"ca_file holds no cert": {URL: repoURL, Token: token, RootCAs: []byte("hunter2")},
	} {
		_, err := github.NewScope(options)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestCredentialsWorkAsEditorsSaveThem(t *testing.T) {
	saved := func(text string) profile.Secret {
		return profile.NewSecret("\uFEFF" + strings.ReplaceAll(text+"\n", "\n", "\r\n"))
	}
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		app := w.app(sim.Grant{}, " 42 ", 7)
		app.PrivateKey = saved(appPEM())
		for _, options := range []github.Options{{Token: saved(w.Token())}, {App: app}} {
			_, err := w.scope(options).Listener(linux).Runners(t.Context())
			assert.NoError(t, err)
		}
	})
}

func TestPrivateAuthorityIsTrustedOnlyWhenGiven(t *testing.T) {
	gh := sim.New(sim.Options{})
	server := httptest.NewUnstartedServer(gh)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	register := func(roots []byte) error {
		scope, err := github.NewScope(github.Options{URL: server.URL + "/acme/app", Token: profile.NewSecret(gh.Token()), RootCAs: roots})
		require.NoError(t, err)
		_, err = scope.Listener(linux).Register(t.Context(), "pc-1")
		return err
	}
	require.ErrorContains(t, register(nil), "ca_file")
	assert.NoError(t, register(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
}

// pipes is a net.Listener whose connections are in memory.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (p pipes) Close() error { close(p); return nil }
func (pipes) Addr() net.Addr { return &net.TCPAddr{} }

func (p pipes) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	p <- server
	return client, nil
}

func TestHungPollIsRetriedOnANewConnectionUnderHTTP2(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{SessionLapse: time.Hour})
		var protocols http.Protocols
		protocols.SetUnencryptedHTTP2(true)
		type connKey struct{}
		network := make(pipes)
		server := &http.Server{Handler: w, Protocols: &protocols, ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, conn)
		}}
		go server.Serve(network) //nolint:errcheck // it returns only on Close
		t.Cleanup(func() { server.Close() })

		// The first set's polls hang on one connection, which the other's keep from going idle.
		var hung sync.Map
		var first sync.Once
		w.Intercept(func(call sim.Call) sim.Fault {
			if call.Op != sim.OpPoll || call.ScaleSet != "linux" {
				return sim.Fault{}
			}
			conn := call.Request.Context().Value(connKey{})
			first.Do(func() { hung.Store(conn, true) })
			_, hang := hung.Load(conn)
			return sim.Fault{Hang: hang}
		})
		client := &http.Client{Timeout: time.Second, Transport: &http.Transport{Protocols: &protocols, DialContext: network.dial}}
		scope := w.scope(github.Options{URL: "http://localhost/acme", HTTPClient: client})
		p := w.listen(scope.Listener(linux), 1, "")
		w.listen(scope.Listener(github.ScaleSet{Name: "other"}), 1, "")
		w.queue(1)
		pass(94 * time.Second)
		assert.Empty(t, p.faults(), "the client's own timeout does not apply")
		assert.Zero(t, p.last().Assigned)
		pass(2 * time.Second)
		assert.Equal(t, 1, p.last().Assigned)
	})
}
