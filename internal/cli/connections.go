package cli

import (
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/backend/swarm"
	"github.com/pitcrew/pitcrew/backend/tart"
	"github.com/pitcrew/pitcrew/github"
)

// connections makes backends and scopes, and returns the same value for the
// same options. A manager tells them apart by identity, so configs that are
// built from a connections and its successors differ only where their options do.
type connections struct {
	connectionSet
	inherited connectionSet
}

type connectionSet struct {
	engines  map[string]*docker.Backend // by host
	backends map[string]*docker.Backend // by the key of their options
	clusters map[string]*swarm.Backend  // by host
	swarms   map[string]*swarm.Backend  // by the key of their options
	tarts    map[string]*tart.Backend   // by the key of their options
	scopes   map[scopeKey]github.Scope
}

// scopeKey is github.Options as a comparable value. It holds secrets, and must not be printed.
type scopeKey struct {
	url, token, clientID, privateKey, rootCAs string
	installationID                            int64
	allowPublic                               bool
	// origin stands for Source and Renew.
	origin origin
}

func keyOf(o github.Options, from origin) scopeKey {
	key := scopeKey{url: o.URL, token: o.Token.Reveal(), rootCAs: string(o.RootCAs), allowPublic: o.AllowPublic, origin: from}
	if app := o.App; app != nil {
		key.clientID, key.installationID, key.privateKey = app.ClientID, app.InstallationID, app.PrivateKey.Reveal()
	}
	return key
}

func newConnections() *connections {
	return &connections{connectionSet: connectionSet{
		engines:  map[string]*docker.Backend{},
		backends: map[string]*docker.Backend{},
		clusters: map[string]*swarm.Backend{},
		swarms:   map[string]*swarm.Backend{},
		tarts:    map[string]*tart.Backend{},
		scopes:   map[scopeKey]github.Scope{},
	}}
}

// successor returns connections that take over those of c that they are asked for.
func (c *connections) successor() *connections {
	next := newConnections()
	next.inherited = c.connectionSet
	return next
}

// engine returns the connection to a Docker host.
func (c *connections) engine(host string) (*docker.Backend, error) {
	return remember(c.engines, c.inherited.engines, host, func() (*docker.Backend, error) { return docker.New(docker.Options{Host: host}) })
}

func (c *connections) backend(options docker.Options) (*docker.Backend, error) {
	engine, err := c.engine(options.Host)
	if err != nil {
		return nil, err
	}
	return remember(c.backends, c.inherited.backends, options.Key(), func() (*docker.Backend, error) { return engine.With(options) })
}

// cluster returns the connection to a swarm's manager node.
func (c *connections) cluster(host string) (*swarm.Backend, error) {
	return remember(c.clusters, c.inherited.clusters, host, func() (*swarm.Backend, error) { return swarm.New(swarm.Options{Host: host}) })
}

func (c *connections) swarm(options swarm.Options) (*swarm.Backend, error) {
	cluster, err := c.cluster(options.Host)
	if err != nil {
		return nil, err
	}
	return remember(c.swarms, c.inherited.swarms, options.Key(), func() (*swarm.Backend, error) { return cluster.With(options) })
}

func (c *connections) tart(options tart.Options) (*tart.Backend, error) {
	return remember(c.tarts, c.inherited.tarts, options.Key(), func() (*tart.Backend, error) { return tart.New(options) })
}

func (c *connections) scope(options github.Options, from origin) (github.Scope, error) {
	return remember(c.scopes, c.inherited.scopes, keyOf(options, from), func() (github.Scope, error) { return github.NewScope(options) })
}

func (c *connections) close() { c.closeExcept(newConnections()) }

func (c *connections) closeExcept(kept *connections) {
	for host, engine := range c.engines {
		if kept.engines[host] != engine {
			_ = engine.Close() // it only drops idle connections, so a pool can still drain
		}
	}
	for host, cluster := range c.clusters {
		if kept.clusters[host] != cluster {
			_ = cluster.Close() // likewise
		}
	}
}

// remember returns the key's value, or else the inherited one, or else makes it. It keeps no failure.
func remember[K comparable, V any](known, inherited map[K]V, key K, create func() (V, error)) (V, error) {
	if value, ok := known[key]; ok {
		return value, nil
	}
	if value, ok := inherited[key]; ok {
		known[key] = value
		return value, nil
	}
	value, err := create()
	if err == nil {
		known[key] = value
	}
	return value, err
}
