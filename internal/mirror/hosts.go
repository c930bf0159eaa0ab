package mirror

import (
	"net/url"
	"strings"

	"github.com/pitcrew/pitcrew/internal/github/hosts"
)

// cloudResultsDomain is where github.com has its results service.
const cloudResultsDomain = "actions.githubusercontent.com"

// isResultsService reports whether an address that a job names is GitHub's, for a scope.
// The mirror stands outside the workers' confinement, so it must dial no other.
func isResultsService(scope, address *url.URL) bool {
	if hosts.IsCloud(scope.Host) && address.Scheme == "https" && isWithin(address.Host, cloudResultsDomain) {
		return address.User == nil
	}
	return scope.Host != hosts.Default && isOnSite(scope, address)
}

// isOnSite reports whether an address is on a site's host or one of its subdomains, and on its port.
func isOnSite(site, address *url.URL) bool {
	// A job's own server may give it a plain address. GitHub's cloud never does.
	schemeFits := address.Scheme == "https" || (address.Scheme == "http" && !hosts.IsCloud(site.Host))
	return schemeFits && address.User == nil && isWithin(address.Host, site.Host)
}

// isWithin compares hosts with their ports.
func isWithin(host, domain string) bool {
	host = strings.ToLower(host)
	return host == domain || strings.HasSuffix(host, "."+domain)
}

// actionsSite returns where a scope's public actions are. A tenant of ghe.com has none of its own.
func actionsSite(scope *url.URL) *url.URL {
	if hosts.IsCloud(scope.Host) {
		return &url.URL{Scheme: "https", Host: hosts.Default}
	}
	return &url.URL{Scheme: scope.Scheme, Host: scope.Host}
}

// hasOldCacheProtocol reports whether the cache actions speak version 1 of their protocol at a scope.
func hasOldCacheProtocol(scope *url.URL) bool {
	return !hosts.IsCloud(scope.Host) && !hosts.AllowsHTTP(scope.Hostname())
}
