package swarm

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/swarm"
	"github.com/docker/docker/api/types/versions"
	"github.com/docker/docker/client"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
)

// hostKey is the setting that says where the manager node is.
const hostKey = "swarm.host"

// cluster is what the backends on one connection share.
type cluster struct {
	api  *client.Client
	host string

	connectLock chan struct{} // holds a token while the API version is negotiated
	connected   atomic.Bool
	nodesSeen   sync.Map // when each node was last found not to be down, by id
	sources     dockerhost.Sources
}

func newCluster(host string) (*cluster, error) {
	api, host, err := dockerhost.NewClient(host, hostKey)
	if err != nil {
		return nil, err
	}
	return &cluster{api: api, host: host, connectLock: make(chan struct{}, 1)}, nil
}

// connect precedes every other call, as the client reads its API version unlocked while it negotiates it.
func (c *cluster) connect(ctx context.Context) error {
	if c.connected.Load() {
		return nil
	}
	select {
	case c.connectLock <- struct{}{}:
		defer func() { <-c.connectLock }()
	case <-ctx.Done():
		return ctx.Err()
	}
	engine, err := c.api.ServerVersion(ctx)
	if err != nil {
		return c.explain("query the Docker engine", err)
	}
	if err := dockerhost.RefusePodman(engine, c.host, hostKey); err != nil {
		return err
	}
	if versions.LessThan(engine.APIVersion, "1.41") {
		return fmt.Errorf("the Docker engine at %s is version %s, which has no Swarm jobs: upgrade it to 20.10 or later", c.host, engine.Version)
	}
	c.connected.Store(true)
	return nil
}

func (c *cluster) nodes(ctx context.Context) ([]swarm.Node, error) {
	if err := c.connect(ctx); err != nil {
		return nil, err
	}
	nodes, err := c.api.NodeList(ctx, swarm.NodeListOptions{})
	if err != nil {
		return nil, c.explain("list the swarm's nodes", err)
	}
	return nodes, nil
}

// explain wraps an error from the client, and names the remedy if no manager node was reached.
func (c *cluster) explain(action string, err error) error {
	// This error has the same type as a temporary outage, so only its text identifies it.
	if strings.Contains(err.Error(), "not a swarm manager") {
		return fmt.Errorf("the Docker engine at %s is not a swarm's manager node: set %s to one, or run `docker swarm init` there", c.host, hostKey)
	}
	return dockerhost.Explain(c.host, hostKey, action, err)
}

// explainWorker is explain for a call on one of a worker's objects. The error may be nil.
func (c *cluster) explainWorker(verb, name string, err error) error {
	switch {
	case err == nil:
		return nil
	case cerrdefs.IsNotFound(err):
		err = backend.ErrNotFound
	}
	return c.explain(verb+" "+name, err)
}
