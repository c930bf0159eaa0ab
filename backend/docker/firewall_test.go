package docker

import (
	"encoding/json"
	"errors"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
)

func TestAnAddressStaysOpenForAnHourAfterItsNameLastHadIt(t *testing.T) {
	first, second := netip.MustParseAddr("10.0.0.1"), netip.MustParseAddr("10.0.0.2")
	var a lookupResult
	var now time.Time
	for _, step := range []struct {
		after time.Duration
		found []netip.Addr
		err   error
		want  []netip.Addr
	}{
		{found: []netip.Addr{first, netip.MustParseAddr("127.0.1.1")}, want: []netip.Addr{first}},
		{after: time.Minute, found: []netip.Addr{second}, want: []netip.Addr{first, second}},
		{after: time.Hour, found: []netip.Addr{second}, want: []netip.Addr{second}},
		{after: 5 * time.Hour, err: errors.New("the name server is down"), want: []netip.Addr{second}},
		{err: &net.DNSError{IsNotFound: true}},
	} {
		now = now.Add(step.after)
		a = a.after(step.found, step.err, now)
		assert.Equal(t, step.want, slices.SortedFunc(maps.Keys(a.seen), netip.Addr.Compare), "%+v", step)
	}
}

// A slowFirewallEngine has one network and a firewall's container. Each answer takes a second to arrive.
type slowFirewallEngine struct {
	network network.Summary
	rules   string
	stopped atomic.Bool
}

func (e *slowFirewallEngine) RoundTrip(req *http.Request) (*http.Response, error) {
	state := &container.State{Status: container.StateRunning}
	if e.stopped.Load() {
		state.Status = container.StateExited
	}
	var body any = container.InspectResponse{
		ContainerJSONBase: &container.ContainerJSONBase{ID: "firewall", State: state},
		Config:            &container.Config{Labels: map[string]string{firewallLabel: "owner", rulesLabel: e.rules}},
	}
	reply := httptest.NewRecorder()
	switch {
	case strings.HasSuffix(req.URL.Path, "/networks"):
		body = []network.Summary{e.network}
	case !strings.Contains(req.URL.Path, firewallName("owner")):
		reply.WriteHeader(http.StatusInternalServerError)
	}
	time.Sleep(time.Second)
	err := json.NewEncoder(reply).Encode(body)
	return reply.Result(), err
}

// workersNetwork is how an engine lists the network of the default policy.
func workersNetwork() network.Summary {
	return network.Summary{
		Labels:  map[string]string{firewallLabel: "owner", policyLabel: policy{}.label()},
		Options: map[string]string{bridgeNameOption: networkList{owner: "owner"}.bridgeFor(policy{})},
		IPAM:    network.IPAM{Config: []network.IPAMConfig{{Subnet: "172.30.0.0/16"}}},
	}
}

// confinedOnSlowEngine returns a backend whose rules are loaded.
func confinedOnSlowEngine(t *testing.T) (*Backend, *slowFirewallEngine) {
	t.Helper()
	fake := &slowFirewallEngine{network: workersNetwork()}
	api, err := client.NewClientWithOpts(client.WithHTTPClient(&http.Client{Transport: fake}))
	require.NoError(t, err)
	b := &Backend{engine: &engine{api: api}}
	all, err := b.engine.listNetworks(t.Context(), "owner")
	require.NoError(t, err)
	f, err := b.engine.lockFirewall(t.Context(), "owner")
	require.NoError(t, err)
	defer f.unlock()
	f.loaded = "firewall"
	fake.rules = f.rules(t.Context(), all).digest()
	return b, fake
}

func TestABurstOfStartsSharesItsChecksOfTheFirewall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, _ := confinedOnSlowEngine(t)
		began := time.Now()
		var starts sync.WaitGroup
		for range 20 {
			starts.Go(func() {
				n, err := b.confinedNetwork(t.Context(), backend.ResolveRequest{Owner: "owner"})
				if assert.NoError(t, err) {
					assert.NotNil(t, n)
				}
			})
			synctest.Wait()
		}
		starts.Wait()
		assert.Equal(t, 4*time.Second, time.Since(began), "two checks of two calls: the first start's, and one for the rest")
	})
}

func TestAStartTrustsNoCheckThatBeganBeforeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, fake := confinedOnSlowEngine(t)
		req := backend.ResolveRequest{Owner: "owner"}
		var starts sync.WaitGroup
		starts.Go(func() {
			_, err := b.confinedNetwork(t.Context(), req)
			assert.NoError(t, err)
		})
		time.Sleep(1500 * time.Millisecond) // the answer that the container runs is on its way
		fake.stopped.Store(true)
		for range 3 {
			starts.Go(func() {
				_, err := b.confinedNetwork(t.Context(), req)
				assert.ErrorIs(t, err, backend.ErrCannotConfine)
			})
		}
		starts.Wait()
	})
}

func TestHostGatewayStandsForTheDefaultBridgesAddress(t *testing.T) {
	p := policy{Allow: []string{"host.docker.internal:5432"}, Hosts: map[string]string{"host.docker.internal": "host-gateway"}}
	assert.Empty(t, p.queries())
	assert.Equal(t, []allowRule{{"ip daddr { 172.17.0.1 } meta l4proto { tcp, udp } th dport 5432", p.Allow[0]}}, allowRules(p, lookupResults{}.addresses(p, "172.17.0.1")))
}

func TestANetworkIsUnusedOnlyIfNoPoolOrOtherProcessMayWantIt(t *testing.T) {
	began := time.Now()
	earlier, later := began.Add(-time.Hour), began.Add(time.Minute)
	f := &firewall{
		started: began,
		wanted:  map[poolID]string{{profile: "a"}: "wanted"},
		joined:  map[string]time.Time{"wanted": began, "superseded": began, "just joined": later},
	}
	for _, c := range []struct {
		bridge       string
		created, now time.Time
		want         bool
	}{
		{"wanted", earlier, later, false},
		{"superseded", began, later, true},
		{"just joined", earlier, later, false},
		{"an earlier process's", earlier, later, true},
		{"an earlier process's, at the start", earlier, began, false},
		{"another process's", later, later, false},
	} {
		assert.Equal(t, c.want, f.unused(workerNetwork{bridge: c.bridge, created: c.created}, c.now), c.bridge)
	}
}
