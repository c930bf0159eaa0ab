package docker

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/network"
)

const (
	bridgeNameOption = "com.docker.network.bridge.name"
	mtuOption        = "com.docker.network.driver.mtu"

	// bridgePrefix starts the name of every bridge of PitCrew's. A code for the owner
	// and one for the policy follow, which makes the 15 characters that Linux allows.
	bridgePrefix = "pcrew"

	// rawSockets would let a job forge ARP replies, which the rules do not see.
	rawSockets = "NET_RAW"
)

// A workerNetwork is a bridge network that PitCrew made for workers with one policy.
type workerNetwork struct {
	id, name, bridge string
	subnet           netip.Prefix
	created          time.Time
	policy           policy
	firewallImage    string
}

// join puts a container on the network. It does nothing for a nil network.
func (n *workerNetwork) join(host *container.HostConfig) {
	if n == nil {
		return
	}
	// By id, as a network that took its name might have no rules yet.
	host.NetworkMode = container.NetworkMode(n.id)
	host.CapDrop = append(slices.Clone(host.CapDrop), rawSockets)
}

// label is a worker's networkLabel.
func (n *workerNetwork) label() string {
	if n == nil {
		return ""
	}
	return n.name
}

// A networkList is an engine's networks, as far as they matter to one owner.
type networkList struct {
	owner string
	// own is sorted by name.
	own []workerNetwork
	// others counts the networks of other owners.
	others int
	// mtu and gateway are those of the default bridge. Each is empty if there is none.
	mtu, gateway string
}

func (e *engine) listNetworks(ctx context.Context, owner string) (networkList, error) {
	listed, err := e.api.NetworkList(ctx, network.ListOptions{})
	if err != nil {
		return networkList{}, e.explain("list networks", err)
	}
	all := networkList{owner: owner}
	for _, n := range listed {
		subnet, gateway := addressesOf(n)
		made, isPitCrews := n.Labels[firewallLabel]
		switch {
		case n.Name == network.NetworkBridge:
			all.mtu = n.Options[mtuOption]
			all.gateway = gateway
		case !isPitCrews:
		case made != owner:
			all.others++
		case subnet.IsValid() && bridgeName.MatchString(n.Options[bridgeNameOption]):
			own := workerNetwork{
				id: n.ID, name: n.Name, bridge: n.Options[bridgeNameOption], subnet: subnet,
				created: n.Created, firewallImage: n.Labels[firewallImageLabel],
			}
			_ = json.Unmarshal([]byte(n.Labels[policyLabel]), &own.policy) // an empty policy opens nothing
			all.own = append(all.own, own)
		}
	}
	slices.SortFunc(all.own, func(a, b workerNetwork) int { return cmp.Compare(a.name, b.name) })
	return all, nil
}

var bridgeName = regexp.MustCompile(`^` + bridgePrefix + `[a-z2-7]{10}$`)

// addressesOf returns a network's IPv4 range, and the host's address in it.
func addressesOf(n network.Summary) (subnet netip.Prefix, gateway string) {
	for _, config := range n.IPAM.Config {
		subnet, err := netip.ParsePrefix(config.Subnet)
		if err == nil && subnet.Addr().Is4() {
			subnet = subnet.Masked()
			return subnet, cmp.Or(config.Gateway, subnet.Addr().Next().String())
		}
	}
	return netip.Prefix{}, ""
}

// bridgeFor names the bridge of a policy's network. A network's MTU cannot be changed, so a new MTU gets a new
// network.
func (all networkList) bridgeFor(p policy) string {
	return bridgePrefix + shortCode(all.owner) + shortCode(p.label(), all.mtu)
}

// find returns nil if the policy has no network.
func (all networkList) find(p policy) *workerNetwork {
	// Codes are short, so two policies may share one. The second then gets no network.
	bridge := all.bridgeFor(p)
	text := p.label()
	i := slices.IndexFunc(all.own, func(n workerNetwork) bool { return n.bridge == bridge && n.policy.label() == text })
	if i < 0 {
		return nil
	}
	return &all.own[i]
}

// addNetwork makes a policy's network, and returns a listing that has it.
// The network has no route out until the firewall gives it one.
func (e *engine) addNetwork(ctx context.Context, all networkList, p policy, firewallImage string) (networkList, error) {
	bridge := all.bridgeFor(p)
	options := map[string]string{
		bridgeNameOption:                                 bridge,
		"com.docker.network.bridge.enable_icc":           "false",
		"com.docker.network.bridge.enable_ip_masquerade": "false",
	}
	if all.mtu != "" { // a new network does not take the engine's
		options[mtuOption] = all.mtu
	}
	graceCtx, cancel := withGrace(ctx)
	defer cancel()
	_, createErr := e.api.NetworkCreate(graceCtx, "pitcrew-"+strings.TrimPrefix(bridge, bridgePrefix), network.CreateOptions{
		Driver: network.NetworkBridge, EnableIPv6: new(false), Options: options,
		Labels: map[string]string{firewallLabel: all.owner, policyLabel: p.label(), firewallImageLabel: firewallImage},
	})
	// After an error too, as another process may have made it.
	all, err := e.listNetworks(ctx, all.owner)
	switch {
	case err != nil || all.find(p) != nil:
		return all, err
	case createErr == nil:
		return all, fmt.Errorf("the engine does not list the bridge %s with an IPv4 range", bridge)
	case strings.Contains(createErr.Error(), "address pool"):
		return all, fmt.Errorf("create a network: %w (`docker network prune` frees addresses)", createErr)
	}
	return all, e.explain("create a network", createErr)
}
