package docker

import (
	"errors"
	"maps"
	"net"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAnAddressStaysOpenForAnHourAfterItsNameLastHadIt(t *testing.T) {
	first, second := netip.MustParseAddr("10.0.0.1"), netip.MustParseAddr("10.0.0.2")
	var a answer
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

func TestHostGatewayStandsForTheDefaultBridgesAddress(t *testing.T) {
	p := policy{Allow: []string{"host.docker.internal:5432"}, Hosts: map[string]string{"host.docker.internal": "host-gateway"}}
	assert.Empty(t, p.queries())
	assert.Equal(t, []opening{{"ip daddr { 172.17.0.1 } meta l4proto { tcp, udp } th dport 5432", p.Allow[0]}}, openings(p, answers{}.addresses(p, "172.17.0.1")))
}

func TestANetworkIsUnusedOnlyIfNoPoolOrOtherProcessMayWantIt(t *testing.T) {
	began := time.Now()
	earlier, later := began.Add(-time.Hour), began.Add(time.Minute)
	f := &firewall{
		since:  began,
		wanted: map[poolID]string{{profile: "a"}: "wanted"},
		joined: map[string]time.Time{"wanted": began, "superseded": began, "just joined": later},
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
		assert.Equal(t, c.want, f.unused(ownNetwork{bridge: c.bridge, created: c.created}, c.now), c.bridge)
	}
}
