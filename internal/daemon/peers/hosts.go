package peers

import (
	"cmp"
	"context"
	"slices"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// maxName is the most bytes in the name that a peer gives itself. It is above the limit of an instance.
const maxName = 64

// A Host is one manager of a group.
type Host struct {
	// Name is its instance. Without one, it is this host's name, or a peer's address.
	Name string `json:"name"`
	// URL is its address in peers. It is empty for this host.
	URL string `json:"url,omitempty"`
	// Status is nil if it is unknown, and Problem then says why.
	Status  *lifecycle.Status `json:"status"`
	Problem string            `json:"problem,omitempty"`
}

// A StatusFunc returns the state of this host's manager.
type StatusFunc func(context.Context) (lifecycle.Status, error)

type statusAnswer = answer[lifecycle.Status]

// Hosts asks all managers at once, and returns each of them once: this host, and then the peers in their order.
func (g Group) Hosts(ctx context.Context, local StatusFunc) []Host {
	return g.hostsOf(ctx, local, func() []statusAnswer { return askAll(ctx, g, getStatus) })
}

// hostsOf asks this host's manager while the peers are being asked.
func (g Group) hostsOf(ctx context.Context, local StatusFunc, askPeers func() []statusAnswer) []Host {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	here := make(chan statusAnswer, 1)
	go func() {
		status, err := local(ctx)
		here <- statusAnswer{value: status, err: err}
	}()
	others := askPeers()
	return joinHosts(g.Name, <-here, others)
}

func getStatus(ctx context.Context, p Peer) (lifecycle.Status, error) {
	status, err := get[lifecycle.Status](ctx, p, statusPath)
	if err == nil && !isStatus(status) {
		err = errNonsense
	}
	return status, err
}

// isStatus reports whether a manager could have given a status. Any other JSON would read as a host with nothing to do.
func isStatus(s lifecycle.Status) bool {
	badPool := func(p lifecycle.PoolStatus) bool {
		return p.Profile == "" || p.Condition == "" || (p.Waiting != nil && *p.Waiting < 0)
	}
	return s.Owner != "" && !s.Time.IsZero() && len(s.Instance) <= maxName && s.Pools != nil && !slices.ContainsFunc(s.Pools, badPool)
}

// joinHosts returns a host for each manager, however many addresses lead to it. The name is this host's.
func joinHosts(name string, here statusAnswer, others []statusAnswer) []Host {
	answers := withHostOnce(here, others)
	hosts := []Host{newHost(name, answers[0])}
	for _, a := range answers[1:] {
		listed := a.err == nil && slices.ContainsFunc(hosts, func(h Host) bool { return h.Status != nil && sameManager(*h.Status, a.value) })
		if !listed {
			hosts = append(hosts, newHost(a.peer.address(), a))
		}
	}
	return tellApart(hosts)
}

func newHost(fallbackName string, a statusAnswer) Host {
	if a.err != nil {
		return Host{Name: fallbackName, URL: a.peer.URL, Problem: a.err.Error()}
	}
	return Host{Name: cmp.Or(a.value.Instance, fallbackName), URL: a.peer.URL, Status: &a.value}
}

// sameManager reports whether two statuses are of one process. Hosts that were made from one image can share an owner id.
func sameManager(a, b lifecycle.Status) bool { return a.Owner == b.Owner && a.Started.Equal(b.Started) }

// tellApart adds its address to the name of each host whose instance an earlier one has, with a warning.
func tellApart(hosts []Host) []Host {
	taken := map[string]bool{}
	for i, h := range hosts {
		if h.Status == nil || h.Status.Instance == "" {
			continue
		}
		if taken[h.Name] {
			hosts[i].Name = withAddress(h)
			warning := "another host has the same instance, so they compete for the scale set of any profile that both serve: give each its own"
			h.Status.Warnings = slices.Concat(h.Status.Warnings, []string{warning})
		}
		taken[h.Name] = true
	}
	return hosts
}

func withAddress(h Host) string { return h.Name + " (" + Peer{URL: h.URL}.address() + ")" }
