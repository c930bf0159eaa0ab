package web

import (
	"context"
	"slices"

	"github.com/pitcrew/pitcrew/internal/daemon/peers"
	"github.com/pitcrew/pitcrew/lifecycle/console"
)

// ShowPeers has the console name this host and show it with its peers, and adds the API that they read.
// The function returns the group in force.
func (s *Site) ShowPeers(group func() peers.Group) {
	s.Console.Name = func() string { return group().Name }
	s.api = &peers.API{Name: s.Console.Name, Status: s.Console.Status, History: s.Console.History}
	var poller peers.Poller
	s.Console.Hosts = func(ctx context.Context) []console.Host {
		return consoleHosts(poller.Hosts(ctx, group(), s.Console.Status))
	}
	s.Console.Search = func(ctx context.Context, text string) (console.Found, error) {
		search, err := group().FindJob(ctx, text, s.api.FindJob)
		return consoleFound(search), err
	}
}

func consoleHosts(hosts []peers.Host) (all []console.Host) {
	for _, host := range hosts {
		all = append(all, console.Host(host))
	}
	return all
}

func consoleFound(search peers.Search) console.Found {
	found := console.Found{Unknown: consoleHosts(search.Unknown)}
	for _, m := range search.Jobs() {
		i := slices.IndexFunc(search.Answered, func(h peers.Host) bool { return h.Name == m.Host })
		found.Jobs = append(found.Jobs, console.HostJob{Job: m.Job, Host: console.Host(search.Answered[i])})
	}
	return found
}
