package docker

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/profile/allow"
)

const (
	// notPublic ends with the address of Azure's platform services.
	notPublic = "{ 0.0.0.0/8, 10.0.0.0/8, 100.64.0.0/10, 127.0.0.0/8, 169.254.0.0/16, 172.16.0.0/12, " +
		"192.0.0.0/24, 192.168.0.0/16, 198.18.0.0/15, 224.0.0.0/3, 168.63.129.16 }"
	// alibabaMetadata is the one cloud metadata service in a private range.
	alibabaMetadata = "100.100.100.200"
)

// tableName names an owner's table, which is in the family inet.
func tableName(owner string) string { return "pitcrew_" + shortCode(owner) }

// An allowRule is a match in nft's syntax, and the reason for allowing it.
type allowRule struct{ match, reason string }

// allowRules returns the rules for what a policy allows. addresses holds the addresses of its names.
func allowRules(p policy, addresses map[string][]netip.Addr) []allowRule {
	var all []allowRule
	for _, entry := range p.entries() {
		var match string
		switch {
		case entry.Name == allow.Private:
			match = "ip daddr " + nftSet(allow.PrivateRanges()) + " ip daddr != " + alibabaMetadata
		case entry.Name == "":
			match = "ip daddr " + entry.Host()
		case len(addresses[entry.Name]) > 0:
			match = "ip daddr " + nftSet(addresses[entry.Name])
		default:
			continue
		}
		all = append(all, allowRule{match + onPort(entry.Port), entry.String()})
	}
	return all
}

// nameServers returns the match for a policy's DNS queries, or "" if none can leave a worker.
func nameServers(p policy) string {
	const dnsPort = 53
	if len(p.DNS) == 0 {
		return "ip daddr $engine_dns" + onPort(dnsPort) // firewall.sh defines it
	}
	var servers []netip.Addr
	for _, text := range p.DNS {
		if server, err := netip.ParseAddr(text); err == nil && server.Is4() && !slices.Contains(servers, server) {
			servers = append(servers, server)
		}
	}
	if len(servers) == 0 {
		return ""
	}
	return "ip daddr " + nftSet(servers) + onPort(dnsPort)
}

func onPort(port uint16) string {
	if port == 0 {
		return ""
	}
	return fmt.Sprintf(" meta l4proto { tcp, udp } th dport %d", port)
}

func nftSet[T fmt.Stringer](items []T) string {
	var texts []string
	for _, item := range items {
		texts = append(texts, item.String())
	}
	return "{ " + strings.Join(texts, ", ") + " }"
}

// ruleset is the text of a table, line by line.
type ruleset []string

func (r *ruleset) chain(name string, rules ...string) {
	*r = append(*r, "\tchain "+name+" {")
	for _, rule := range rules {
		*r = append(*r, "\t\t"+rule)
	}
	*r = append(*r, "\t}")
}

// rulesFor returns the table that confines an owner's networks. opened holds each network's rules, by its bridge.
// Any other bridge of the owner's reaches nothing.
func rulesFor(all networkList, opened map[string][]allowRule) ruleset {
	ours := fmt.Sprintf(`"%s%s*"`, bridgePrefix, shortCode(all.owner))
	// The priorities put each chain ahead of Docker's.
	input := []string{"type filter hook input priority -10; policy accept;"}
	forward := []string{
		"type filter hook forward priority -10; policy accept;",
		fmt.Sprintf(`iifname %s oifname "%s*" goto refuse comment "other workers"`, ours, bridgePrefix),
		fmt.Sprintf(`oifname %s ct state != { established, related } drop comment "nothing connects to a worker"`, ours),
	}
	prerouting := []string{"type nat hook prerouting priority -110; policy accept;"}
	postrouting := []string{"type nat hook postrouting priority 100; policy accept;"}

	r := ruleset{"table inet " + tableName(all.owner) + " {"}
	r.chain("refuse", "meta l4proto tcp reject with tcp reset", "reject with icmpx type admin-prohibited")
	for _, n := range all.own {
		from := fmt.Sprintf("iifname %q", n.bridge)
		open := opened[n.bridge]
		if match := nameServers(n.policy); match != "" {
			open = append([]allowRule{{match, "DNS"}}, open...)
		}
		var allowed []string
		for _, o := range open {
			allowed = append(allowed, fmt.Sprintf("%s accept comment %.120q", o.match, o.reason))
			// Docker would send a published port to its container, and then drop that as traffic
			// between networks. Left as it is addressed, it goes through Docker's proxy on the host.
			prerouting = append(prerouting, from+" "+o.match+" dnat ip to ip daddr")
		}
		r.chain(allowChain(n), allowed...)
		input = append(input, from+" jump "+allowChain(n))
		forward = append(forward, from+" jump "+allowChain(n), from+" ip daddr != "+notPublic+` accept comment "the public internet"`)
		// The masquerade is here and not Docker's, so that without this table no runner reaches GitHub.
		postrouting = append(postrouting, fmt.Sprintf("ip saddr %s oifname != %q masquerade", n.subnet, n.bridge))
	}
	r.chain("input", append(input, "iifname "+ours+" goto refuse")...)
	r.chain("forward", append(forward, "iifname "+ours+" goto refuse")...)
	r.chain("prerouting", prerouting...)
	r.chain("postrouting", postrouting...)
	return append(r, "}")
}

func allowChain(n workerNetwork) string { return "allow_" + n.bridge }

func (r ruleset) digest() string { return digest(append([]string{firewallScript}, r...)...) }
