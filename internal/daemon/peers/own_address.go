package peers

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"slices"
)

// isOwnAddress reports whether a URL leads straight to a listen address of this host.
// It finds this host among its peers even while its manager gives no answer to know it by.
func isOwnAddress(ctx context.Context, listen, peerURL string) bool {
	listenHost, listenPort, err := net.SplitHostPort(listen)
	if err != nil {
		return false
	}
	u, err := url.Parse(peerURL)
	if err != nil || u.Scheme != "http" || cmp.Or(u.Port(), "80") != listenPort {
		return false
	}
	targets := resolve(ctx, u.Hostname())
	var bound []net.IP
	if listenHost == "" || net.ParseIP(listenHost).IsUnspecified() {
		if slices.ContainsFunc(targets, net.IP.IsLoopback) {
			return true
		}
		bound = interfaceAddresses()
	} else {
		bound = resolve(ctx, listenHost)
	}
	return slices.ContainsFunc(targets, func(target net.IP) bool { return slices.ContainsFunc(bound, target.Equal) })
}

func resolve(ctx context.Context, host string) []net.IP {
	addresses, _ := net.DefaultResolver.LookupIP(ctx, "ip", host) // asking the peer reports the failure
	return addresses
}

func interfaceAddresses() (all []net.IP) {
	addresses, _ := net.InterfaceAddrs() // without them, this host is still known by its answer
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok {
			all = append(all, network.IP)
		}
	}
	return all
}
