package enginetest

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/docker/docker/api/types/swarm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// heartbeat is short if a node can be cut off, so that it is down some seconds later. Otherwise it is long,
// as a restarted node that takes six heartbeats to register may be shown as down for good.
func heartbeat(size int) time.Duration {
	if size > 1 {
		return time.Second
	}
	return time.Minute
}

// uplink is a node's end of its link to the manager.
const uplink = "manager"

// A Node is an engine in a swarm.
type Node struct {
	*Engine
	// ID is its id in the swarm.
	ID string

	manager *Node
}

// NewSwarm starts a swarm of private engines that lasts as long as the test. The
// first node is its manager, and each of the others has a veth pair to that one.
// Tasks have no network unless they join the one called host.
func NewSwarm(tb testing.TB, size int) []*Node {
	tb.Helper()
	return NewSwarmOf(tb, size, Options{})
}

// NewSwarmOf is [NewSwarm] for engines with other options.
func NewSwarmOf(tb testing.TB, size int, opts Options) []*Node {
	tb.Helper()
	const managerAddress = "10.213.0.1"
	manager := &Node{Engine: New(tb, opts)}
	manager.manager = manager
	manager.ip("address", "add", managerAddress+"/32", "dev", "lo")
	var err error
	manager.ID, err = manager.API.SwarmInit(tb.Context(), swarm.InitRequest{
		ListenAddr: managerAddress, AdvertiseAddr: managerAddress,
		Spec: swarm.Spec{Dispatcher: swarm.DispatcherConfig{HeartbeatPeriod: heartbeat(size)}},
	})
	require.NoError(tb, err)
	cluster, err := manager.API.SwarmInspect(tb.Context())
	require.NoError(tb, err)

	nodes := []*Node{manager}
	for i := 1; i < size; i++ {
		node := &Node{Engine: New(tb, opts), manager: manager}
		link := fmt.Sprintf("node%d", i)
		address := fmt.Sprintf("10.213.0.%d", i+1)
		manager.ip("link", "add", link, "type", "veth", "peer", "name", uplink, "netns", strconv.Itoa(node.PID()))
		manager.ip("address", "add", managerAddress, "peer", address, "dev", link)
		node.ip("address", "add", address, "peer", managerAddress, "dev", uplink)
		manager.ip("link", "set", link, "up")
		node.ip("link", "set", uplink, "up")
		require.NoError(tb, node.API.SwarmJoin(tb.Context(), swarm.JoinRequest{
			ListenAddr: address, AdvertiseAddr: address, RemoteAddrs: []string{managerAddress}, JoinToken: cluster.JoinTokens.Worker,
		}))
		info, err := node.API.Info(tb.Context())
		require.NoError(tb, err)
		node.ID = info.Swarm.NodeID
		nodes = append(nodes, node)
	}
	for _, node := range nodes {
		node.Await(swarm.NodeStateReady)
	}
	return nodes
}

// Cut takes down the link to the manager. The node's containers run on.
func (n *Node) Cut() { n.tb.Helper(); n.ip("link", "set", uplink, "down") }

// Reconnect undoes Cut.
func (n *Node) Reconnect() { n.tb.Helper(); n.ip("link", "set", uplink, "up") }

// Await returns once the manager gives the node a state.
func (n *Node) Await(state swarm.NodeState) {
	n.tb.Helper()
	reached := assert.EventuallyWithT(n.tb, func(t *assert.CollectT) {
		node, _, err := n.manager.API.NodeInspectWithRaw(n.tb.Context(), n.ID)
		require.NoError(t, err)
		assert.Equal(t, state, node.Status.State, node.Status.Message)
	}, time.Minute, 50*time.Millisecond)
	if !reached {
		n.tb.Fatalf("the manager's log:\n%s\nthe node's log:\n%s", n.manager.Log(), n.Log())
	}
}

// Update changes the node's labels or availability.
func (n *Node) Update(change func(*swarm.NodeSpec)) {
	n.tb.Helper()
	node, _, err := n.manager.API.NodeInspectWithRaw(n.tb.Context(), n.ID)
	require.NoError(n.tb, err)
	change(&node.Spec)
	require.NoError(n.tb, n.manager.API.NodeUpdate(n.tb.Context(), n.ID, node.Version, node.Spec))
}

// ip enters the network namespace alone, so that it can name another engine's by a process id.
func (n *Node) ip(args ...string) {
	n.tb.Helper()
	said, err := n.NetworkCommand("ip", args...).CombinedOutput()
	require.NoError(n.tb, err, "ip %v: %s", args, said)
}
