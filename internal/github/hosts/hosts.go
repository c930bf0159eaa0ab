// Package hosts knows where each kind of GitHub has its pages and its APIs: github.com,
// a subdomain of ghe.com, and an Enterprise Server at any other name.
//
// Its functions take hosts in lower case.
package hosts

import (
	"net/netip"
	"net/url"
	"strings"
)

// Default is the host where none is named.
const Default = "github.com"

// IsCloud reports whether GitHub itself runs a host, so that it is on the public internet.
func IsCloud(host string) bool { return host == Default || strings.HasSuffix(host, ".ghe.com") }

// IsAPI reports whether a host is the API of one that GitHub runs.
func IsAPI(host string) bool {
	site, found := strings.CutPrefix(host, "api.")
	return found && IsCloud(site)
}

// Site returns the host of a server's pages, given that or one of its other names.
func Site(host string) string {
	if host == "ssh.github.com" {
		return Default
	}
	for _, prefix := range []string{"www.", "api."} {
		if site, found := strings.CutPrefix(host, prefix); found && IsCloud(site) {
			return site
		}
	}
	return host
}

// EnterpriseAPIPath is where an Enterprise Server has its REST API.
const EnterpriseAPIPath = "/api/v3"

// REST returns the root of a site's REST API. Its path ends in a slash.
func REST(scheme, site string) *url.URL {
	if hasAPIHost(site) {
		return &url.URL{Scheme: scheme, Host: "api." + site, Path: "/"}
	}
	return &url.URL{Scheme: scheme, Host: site, Path: EnterpriseAPIPath + "/"}
}

// GraphQL returns the address of a site's GraphQL API.
func GraphQL(scheme, site string) *url.URL {
	if hasAPIHost(site) {
		return &url.URL{Scheme: scheme, Host: "api." + site, Path: "/graphql"}
	}
	return &url.URL{Scheme: scheme, Host: site, Path: "/api/graphql"}
}

// hasAPIHost follows the runner, which treats github.localhost like github.com.
func hasAPIHost(site string) bool { return IsCloud(site) || site == "github.localhost" }

// AllowsHTTP reports whether a credential may go to a host without TLS, since it stays on this machine. The host has no port.
func AllowsHTTP(hostname string) bool {
	ip, _ := netip.ParseAddr(hostname)
	return ip.IsLoopback() || hostname == "localhost" || strings.HasSuffix(hostname, ".localhost")
}
