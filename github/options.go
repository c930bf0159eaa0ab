package github

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v4"

	"github.com/pitcrew/pitcrew/internal/scaleset"
	"github.com/pitcrew/pitcrew/profile"
)

// Options describe a scope. It needs a URL, and either a Token or an App.
type Options struct {
	// URL is in any form that ParseURL takes.
	URL string
	// Token is a personal access token, classic or fine-grained.
	Token profile.Secret
	// App signs in as a GitHub App. An enterprise cannot use one.
	App *App
	// AllowPublic serves a public repository, whose forks can then run code on
	// this host through pull requests.
	AllowPublic bool
	// HTTPClient makes every call. Its Timeout is ignored, as each call has its
	// own. Nil means a client that obeys HTTPS_PROXY and NO_PROXY.
	HTTPClient *http.Client
	// RootCAs holds PEM certificates to trust besides the system's. It does not
	// apply to an HTTPClient.
	RootCAs []byte
}

// App is a GitHub App's credential.
type App struct {
	// ClientID is the App's client id, or its numeric id.
	ClientID string
	// InstallationID is the App's installation at the scope. Zero means that it is looked up.
	InstallationID int64
	// PrivateKey is the PEM file that GitHub generated for the App.
	PrivateKey profile.Secret
}

// credential returns the token or the App, whichever is given.
func (o Options) credential(kind scopeKind) (profile.Secret, *scaleset.App, error) {
	token := trimPasted(o.Token.Reveal())
	var err error
	switch {
	case o.App != nil && token != "":
		err = errors.New("both a token and an App are given: keep one")
	case o.App != nil && kind == enterprise:
		err = errors.New("an App cannot manage an enterprise's runners: use a classic token with the manage_runners:enterprise scope")
	case o.App != nil:
		app, err := o.App.parse()
		return profile.Secret{}, app, err
	case token == "":
		err = errors.New("there is no credential: give a token or an App")
	case strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		err = errors.New("the token holds a space, a line break or a character outside ASCII: give the token alone, as UTF-8")
	}
	return profile.NewSecret(token), nil, err
}

func (a *App) parse() (*scaleset.App, error) {
	id := trimPasted(a.ClientID)
	if id == "" {
		return nil, errors.New("the App has no client_id: copy it from the App's settings page")
	}
	if a.InstallationID < 0 {
		return nil, errors.New("the App's installation_id is negative: leave it out to have it looked up")
	}
	key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(trimPasted(a.PrivateKey.Reveal())))
	if err != nil {
		return nil, errors.New("the App's private key is not an RSA key in PEM form: use the .pem file that GitHub generates on the App's settings page")
	}
	return &scaleset.App{ClientID: id, InstallationID: a.InstallationID, Key: key}, nil
}

// httpClient puts off building the default client, which may read the system's roots from disk.
func (o Options) httpClient() (func() *http.Client, error) {
	roots := []byte(trimPasted(string(o.RootCAs)))
	if len(o.RootCAs) > 0 && !x509.NewCertPool().AppendCertsFromPEM(roots) {
		return nil, errors.New(`ca_file holds no certificate: it must be PEM, with a "-----BEGIN CERTIFICATE-----" line`)
	}
	if o.HTTPClient == nil {
		return sync.OnceValue(func() *http.Client { return defaultClient(roots) }), nil
	}
	client := *o.HTTPClient
	client.Timeout = 0
	return func() *http.Client { return &client }, nil
}

func defaultClient(roots []byte) *http.Client {
	var config tls.Config
	if len(roots) > 0 {
		var err error
		if config.RootCAs, err = x509.SystemCertPool(); err != nil {
			config.RootCAs = x509.NewCertPool()
		}
		config.RootCAs.AppendCertsFromPEM(roots)
	}
	return &http.Client{Transport: &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		OnProxyConnectResponse: checkTunnel,
		DialContext:            (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig:        &config,
		TLSHandshakeTimeout:    10 * time.Second,
		ForceAttemptHTTP2:      true,
		// Without HTTP/2, each call of a burst has a connection of its own.
		MaxIdleConnsPerHost: 128,
		IdleConnTimeout:     90 * time.Second,
	}}
}
