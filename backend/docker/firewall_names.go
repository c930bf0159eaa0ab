package docker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	lookupTimeout = 5 * time.Second
	// addressLife is how long an address stays open after its name last had it. A name
	// server may give a different few of a name's addresses each time, and jobs keep connections.
	addressLife = time.Hour
)

// A nameQuery is a name, and the servers to ask for it, joined by spaces. None means this host's.
type nameQuery struct{ name, servers string }

// A lookupResult is what the lookups of a name have found.
type lookupResult struct {
	seen map[netip.Addr]time.Time // when each address was last given
	err  error                    // why the last lookup found none
}

// after returns the result with one more lookup. A failed lookup removes no address, unless it says that the name
// does not exist.
func (a lookupResult) after(found []netip.Addr, err error, now time.Time) lookupResult {
	next := lookupResult{seen: map[netip.Addr]time.Time{}, err: err}
	maps.Copy(next.seen, a.seen)
	failure, isDNSError := errors.AsType[*net.DNSError](err)
	nameIsGone := isDNSError && failure.IsNotFound
	if err != nil && !nameIsGone {
		return next
	}
	maps.DeleteFunc(next.seen, func(_ netip.Addr, seen time.Time) bool { return now.Sub(seen) > addressLife })
	for _, address := range found {
		address = address.Unmap()
		if address.Is4() && !address.IsLoopback() {
			next.seen[address] = now
		}
	}
	if err == nil && len(next.seen) == 0 {
		next.err = errors.New("it has only a loopback address on this host")
	}
	return next
}

// lookupResults are the addresses of the names in an owner's policies.
type lookupResults map[nameQuery]lookupResult

// queries returns the names that only a name server can tell.
func (p policy) queries() []nameQuery {
	var all []nameQuery
	for _, entry := range p.entries() {
		q := nameQuery{entry.Name, strings.Join(p.DNS, " ")}
		if entry.NeedsLookup() && p.Hosts[entry.Name] == "" && !slices.Contains(all, q) {
			all = append(all, q)
		}
	}
	return all
}

// updated returns the results that the networks need. It looks up the names that have none, or every name if again
// is set.
func (known lookupResults) updated(ctx context.Context, own []workerNetwork, again bool) lookupResults {
	next := lookupResults{}
	var due []nameQuery
	for _, n := range own {
		for _, q := range n.policy.queries() {
			last, has := known[q]
			next[q] = last
			if (again || !has) && !slices.Contains(due, q) {
				due = append(due, q)
			}
		}
	}

	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	results := make([]lookupResult, len(due))
	var lookups errgroup.Group
	lookups.SetLimit(32)
	for i, q := range due {
		lookups.Go(func() error {
			found, err := q.lookUp(ctx)
			results[i] = known[q].after(found, err, time.Now())
			return nil
		})
	}
	_ = lookups.Wait() // none fails
	for i, q := range due {
		next[q] = results[i]
	}
	return next
}

func (q nameQuery) lookUp(ctx context.Context) (found []netip.Addr, err error) {
	if q.servers == "" {
		return net.DefaultResolver.LookupNetIP(ctx, "ip4", q.name)
	}
	servers := strings.Fields(q.servers)
	for _, server := range servers {
		resolver := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, net.JoinHostPort(server, "53"))
		}}
		attempt, cancel := context.WithTimeout(ctx, lookupTimeout/time.Duration(len(servers)))
		found, err = resolver.LookupNetIP(attempt, "ip4", q.name)
		cancel()
		if err == nil {
			break
		}
	}
	return found, err
}

// addresses returns those of a policy's names, sorted. Gateway is what host-gateway stands for.
func (known lookupResults) addresses(p policy, gateway string) map[string][]netip.Addr {
	byName := map[string][]netip.Addr{}
	for _, q := range p.queries() {
		byName[q.name] = slices.SortedFunc(maps.Keys(known[q].seen), netip.Addr.Compare)
	}
	for name, text := range p.Hosts {
		if text == "host-gateway" {
			text = gateway
		}
		if address, err := netip.ParseAddr(text); err == nil && address.Is4() {
			byName[name] = []netip.Addr{address}
		}
	}
	return byName
}

// warnings names each allowed name that has no address.
func (known lookupResults) warnings(p policy) []string {
	var warnings []string
	for _, q := range p.queries() {
		if a := known[q]; len(a.seen) == 0 {
			warnings = append(warnings, fmt.Sprintf("%s has no address (%v), so jobs cannot reach it yet: "+
				"check the name, or add its address to allow", q.name, a.err))
		}
	}
	return warnings
}
