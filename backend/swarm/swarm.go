// Package swarm runs workers as one-shot jobs on a Docker swarm, through one of its manager nodes.
//
// A worker is a service and a secret. The secret is a shell script that holds the JIT
// config, the environment and the hooks, and the service runs it. A service needs its
// secret from the start, so nothing exists before Launch, and both hooks run there.
//
// [New] makes a backend from [Options], and [Backend.With] another on the same swarm.
// Swarm chooses each worker's node. It cannot park one, so there are no stopped workers.
package swarm

import (
	"crypto/sha256"
	"fmt"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/profile"
)

// Options says where the swarm is, and configures the workers. The zero value is usable.
// Each list or map may have up to 1,000 entries.
type Options struct {
	// Host is the address of a manager node's engine, such as ssh://me@host. Empty
	// means DOCKER_HOST, then the current Docker context, then the default socket.
	Host string
	// Constraints choose the nodes, as in node.labels.pool==ci. A node must meet
	// them all. Empty means every Linux node.
	Constraints []string
	// RunnerDir is the folder in the image that holds run.sh. Empty means
	// /home/runner, or else /actions-runner.
	RunnerDir string
	// Network is the swarm's network that workers join. Empty means each node's default
	// bridge. A swarm cannot confine workers, so their spec must then allow everything.
	Network string
	// Env is set for the hooks and the runner. It appears in no service's spec.
	Env map[string]profile.Secret
}

// Key tells sets of options apart, so that a process can keep one backend for
// each. It shows no secret, and is not meant to be stored.
func (o Options) Key() string {
	env := map[string]string{}
	for name, value := range o.Env {
		env[name] = value.Reveal()
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", o, env)))
}

// Backend runs workers on one swarm. It is safe for concurrent use.
type Backend struct {
	cluster  *cluster
	settings workerSettings
}

var (
	_ backend.Backend  = (*Backend)(nil)
	_ backend.Sizer    = (*Backend)(nil)
	_ backend.Surveyor = (*Backend)(nil)
)

// New returns a backend. It does not contact the swarm. Its error joins one for
// each bad option, which starts with the option's key, such as swarm.constraints.
func New(opts Options) (*Backend, error) {
	settings, err := settingsOf(opts)
	if err != nil {
		return nil, err
	}
	cluster, err := newCluster(opts.Host)
	if err != nil {
		return nil, err
	}
	return &Backend{cluster, settings}, nil
}

// With returns a backend with other worker options. It shares b's connection,
// and its polling of the swarm. Host is ignored.
func (b *Backend) With(opts Options) (*Backend, error) {
	settings, err := settingsOf(opts)
	if err != nil {
		return nil, err
	}
	return &Backend{b.cluster, settings}, nil
}

// Close drops the idle connections to the manager node. Workers run on, and
// backends that share the connection stay usable.
func (b *Backend) Close() error { return b.cluster.api.Close() }
