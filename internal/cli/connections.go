package cli

import (
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/github"
)

// connections makes backends and scopes, and returns the same value for the
// same options. A manager tells them apart by identity, so configs that are
// built from one connections differ only where their options do.
type connections struct {
	engines  map[string]*docker.Backend // by host
	backends map[docker.Options]*docker.Backend
	scopes   map[scopeKey]github.Scope
}

// scopeKey is github.Options as a comparable value. It holds secrets, and must not be printed.
type scopeKey struct {
	url, token, clientID, privateKey, rootCAs string
	installationID                            int64
	allowPublic                               bool
}

func newConnections() *connections {
	return &connections{
		engines:  map[string]*docker.Backend{},
		backends: map[docker.Options]*docker.Backend{},
		scopes:   map[scopeKey]github.Scope{},
	}
}

// engine returns the connection to a Docker host.
func (c *connections) engine(host string) (*docker.Backend, error) {
	return remember(c.engines, host, func() (*docker.Backend, error) { return docker.New(docker.Options{Host: host}) })
}

func (c *connections) backend(options docker.Options) (*docker.Backend, error) {
	engine, err := c.engine(options.Host)
	if err != nil {
		return nil, err
	}
	return remember(c.backends, options, func() (*docker.Backend, error) { return engine.With(options) })
}

func (c *connections) scope(options github.Options) (github.Scope, error) {
	key := scopeKey{url: options.URL, token: options.Token.Reveal(), rootCAs: string(options.RootCAs), allowPublic: options.AllowPublic}
	if app := options.App; app != nil {
		key.clientID, key.installationID, key.privateKey = app.ClientID, app.InstallationID, app.PrivateKey.Reveal()
	}
	return remember(c.scopes, key, func() (github.Scope, error) { return github.NewScope(options) })
}

func (c *connections) close() {
	for _, engine := range c.engines {
		_ = engine.Close() // it only drops idle connections
	}
}

// remember returns the key's value, and makes it if there is none. It keeps no failure.
func remember[K comparable, V any](known map[K]V, key K, create func() (V, error)) (V, error) {
	if value, ok := known[key]; ok {
		return value, nil
	}
	value, err := create()
	if err == nil {
		known[key] = value
	}
	return value, err
}
