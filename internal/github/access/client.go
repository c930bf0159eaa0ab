// Package access turns what an operator writes, an address and a credential,
// into a client of GitHub, and that client's faults into what to do about them.
package access

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v4"

	"github.com/pitcrew/pitcrew/internal/github/scaleset"
	"github.com/pitcrew/pitcrew/profile"
)

// Options are the fields of github.Options that say how to reach GitHub, and as whom.
type Options struct {
	Token      profile.Secret
	App        *App
	Source     string
	Renew      func(context.Context) (profile.Secret, error)
	HTTPClient *http.Client
	RootCAs    []byte
}

// App has the fields of github.App, which converts to it.
type App struct {
	ClientID       string
	InstallationID int64
	PrivateKey     profile.Secret
}

// A Client makes the calls of one location, and explains their faults.
type Client struct {
	*scaleset.Client
	At    Location
	IsApp bool

	http   func() *http.Client
	source string
	renews bool
}

// NewClient checks the options. It does no I/O.
func NewClient(at Location, o Options) (*Client, error) {
	config := scaleset.Config{WebURL: at.String()}
	config.API, config.Path = at.api()
	var err error
	config.Credential, config.App, err = o.credential(at.Kind)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", at, err)
	}
	config.HTTP, err = o.httpClient()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", at, err)
	}
	if o.Renew != nil {
		config.Renew = o.renew
	}
	return &Client{Client: scaleset.New(config), At: at, IsApp: config.App != nil, http: config.HTTP, source: o.Source, renews: o.Renew != nil}, nil
}

// NewAnonymousClient returns a client for the calls that need no credential. It uses only the options that say how to reach GitHub.
func NewAnonymousClient(at Location, o Options) (*Client, error) {
	httpClient, err := o.httpClient()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", at, err)
	}
	config := scaleset.Config{WebURL: at.String(), HTTP: httpClient}
	config.API, config.Path = at.api()
	return &Client{Client: scaleset.New(config), At: at, http: httpClient}, nil
}

// AsApp returns a client that shares this one's connections, and signs in as an App.
func (c *Client) AsApp(app App) (*Client, error) {
	return NewClient(c.At, Options{App: &app, HTTPClient: c.http()})
}

// credential returns the token, or the App with its key, whichever is given.
func (o Options) credential(kind Kind) (scaleset.Credential, *scaleset.App, error) {
	hasToken := trimPasted(o.Token.Reveal()) != ""
	var err error
	switch {
	case o.App == nil && !hasToken:
		err = errors.New("there is no credential: give a token or an App")
	case o.App == nil:
		token, err := parseToken(o.Token)
		return token, nil, err
	case hasToken:
		err = errors.New("both a token and an App are given: keep one")
	case kind == Enterprise:
		err = errors.New("an App cannot manage an enterprise's runners: use a classic token with the manage_runners:enterprise scope")
	case trimPasted(o.App.ClientID) == "":
		err = errors.New("the App has no client_id: copy it from the App's settings page")
	case o.App.InstallationID < 0:
		err = errors.New("the App's installation_id is negative: leave it out, and PitCrew looks it up")
	default:
		key, err := parseKey(o.App.PrivateKey)
		return key, &scaleset.App{ClientID: trimPasted(o.App.ClientID), InstallationID: o.App.InstallationID}, err
	}
	return scaleset.Credential{}, nil, err
}

// renew reads the token or the key again, and checks it as the first one was checked.
func (o Options) renew(ctx context.Context) (scaleset.Credential, error) {
	secret, err := o.Renew(ctx)
	switch {
	case err != nil:
		return scaleset.Credential{}, err
	case o.App != nil:
		return parseKey(secret)
	}
	return parseToken(secret)
}

func parseToken(secret profile.Secret) (scaleset.Credential, error) {
	token := trimPasted(secret.Reveal())
	switch {
	case token == "":
		return scaleset.Credential{}, errors.New("the token is empty")
	case strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return scaleset.Credential{}, errors.New("the token contains a space, a line break or a non-ASCII character: give only the token, as UTF-8")
	}
	return scaleset.Credential{Token: profile.NewSecret(token)}, nil
}

func parseKey(secret profile.Secret) (scaleset.Credential, error) {
	key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(trimPasted(secret.Reveal())))
	if err != nil {
		return scaleset.Credential{}, errors.New("the App's private key is not an RSA key in PEM form: use the .pem file that GitHub generates on the App's settings page")
	}
	return scaleset.Credential{Key: key}, nil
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
	return &http.Client{Transport: &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		OnProxyConnectResponse: checkTunnel,
		DialContext:            (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig:        &tls.Config{RootCAs: CertPool(roots)},
		TLSHandshakeTimeout:    10 * time.Second,
		ForceAttemptHTTP2:      true,
		// Without HTTP/2, each call of a burst has a connection of its own.
		MaxIdleConnsPerHost: 128,
		IdleConnTimeout:     90 * time.Second,
	}}
}

// CertPool returns the system's certificates and those of a PEM text. For no text it returns nil, which means the system's.
func CertPool(roots []byte) *x509.CertPool {
	if len(roots) == 0 {
		return nil
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	pool.AppendCertsFromPEM(roots)
	return pool
}
