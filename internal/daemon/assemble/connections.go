package assemble

import (
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/backend/swarm"
	"github.com/pitcrew/pitcrew/backend/tart"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/daemon/credential"
)

// Connections makes backends and scopes, and returns the same value for the
// same options. A manager tells them apart by identity, so configs that are
// built from one Connections and its successors differ only where their options do.
type Connections struct {
	connectionSet
	inherited connectionSet
	// mirrored holds the backends whose options have a MirrorDir.
	mirrored map[*docker.Backend]bool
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
	// source stands for Source and Renew.
	source credential.Source
}

func keyOf(o github.Options, source credential.Source) scopeKey {
	key := scopeKey{url: o.URL, token: o.Token.Reveal(), rootCAs: string(o.RootCAs), allowPublic: o.AllowPublic, source: source}
	if app := o.App; app != nil {
		key.clientID = app.ClientID
		key.installationID = app.InstallationID
		key.privateKey = app.PrivateKey.Reveal()
	}
	return key
}

// NewConnections returns an empty set.
func NewConnections() *Connections {
	return &Connections{mirrored: map[*docker.Backend]bool{}, connectionSet: connectionSet{
		engines:  map[string]*docker.Backend{},
		backends: map[string]*docker.Backend{},
		clusters: map[string]*swarm.Backend{},
		swarms:   map[string]*swarm.Backend{},
		tarts:    map[string]*tart.Backend{},
		scopes:   map[scopeKey]github.Scope{},
	}}
}

// successor returns connections that take over those of c that they are asked for.
func (c *Connections) successor() *Connections {
	next := NewConnections()
	next.inherited = c.connectionSet
	return next
}

// engine returns the connection to a Docker host.
func (c *Connections) engine(host string) (*docker.Backend, error) {
	return getOrCreate(c.engines, c.inherited.engines, host, func() (*docker.Backend, error) { return docker.New(docker.Options{Host: host}) })
}

func (c *Connections) docker(options docker.Options) (*docker.Backend, error) {
	engine, err := c.engine(options.Host)
	if err != nil {
		return nil, err
	}
	b, err := getOrCreate(c.backends, c.inherited.backends, options.Key(), func() (*docker.Backend, error) { return engine.With(options) })
	if err == nil && options.MirrorDir != "" {
		c.mirrored[b] = true
	}
	return b, err
}

// cluster returns the connection to a swarm's manager node.
func (c *Connections) cluster(host string) (*swarm.Backend, error) {
	return getOrCreate(c.clusters, c.inherited.clusters, host, func() (*swarm.Backend, error) { return swarm.New(swarm.Options{Host: host}) })
}

func (c *Connections) swarm(options swarm.Options) (*swarm.Backend, error) {
	cluster, err := c.cluster(options.Host)
	if err != nil {
		return nil, err
	}
	return getOrCreate(c.swarms, c.inherited.swarms, options.Key(), func() (*swarm.Backend, error) { return cluster.With(options) })
}

func (c *Connections) tart(options tart.Options) (*tart.Backend, error) {
	return getOrCreate(c.tarts, c.inherited.tarts, options.Key(), func() (*tart.Backend, error) { return tart.New(options) })
}

func (c *Connections) scope(options github.Options, source credential.Source) (github.Scope, error) {
	return getOrCreate(c.scopes, c.inherited.scopes, keyOf(options, source), func() (github.Scope, error) { return github.NewScope(options) })
}

// Close drops the idle connections to engines and swarms.
func (c *Connections) Close() { c.closeExcept(NewConnections()) }

func (c *Connections) closeExcept(kept *Connections) {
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

// getOrCreate returns the key's value, or else the inherited one, or else makes it. It keeps no failure.
func getOrCreate[K comparable, V any](known, inherited map[K]V, key K, create func() (V, error)) (V, error) {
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
