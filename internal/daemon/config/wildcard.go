package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/listlimit"
)

const wildcard = "/*"

// Owner returns the owner's URL if this one is OWNER/*.
func (u URL) Owner() (string, bool) { return strings.CutSuffix(string(u), wildcard) }

// Wildcards returns the first site of each URL that is OWNER/*.
func (s Sites) Wildcards() (all []Site) {
	seen := map[URL]bool{}
	for _, site := range slices.Concat(s.Top, slices.Concat(s.ByProfile...)) {
		if _, ok := site.URL.Owner(); ok && !seen[site.URL] {
			seen[site.URL] = true
			all = append(all, site)
		}
	}
	return all
}

// Expand returns each profile's sites, as [ExpandSites] gives them.
func (d *Document) Expand(sites Sites, found map[URL][]URL) [][]Site {
	expanded := make([][]Site, len(sites.ByProfile))
	pools := 0
	for i, written := range sites.ByProfile {
		expanded[i] = ExpandSites(written, found)
		pools += len(expanded[i])
		if pools > listlimit.Pools {
			d.refuseTooManyPools(d.Profiles[i].Name)
			return make([][]Site, len(expanded))
		}
	}
	return expanded
}

// ExpandSites puts the repositories that were found in place of each OWNER/*. If none were
// found, the OWNER/* stays. A repository that is also named keeps the settings that it has there.
func ExpandSites(written []Site, found map[URL][]URL) (expanded []Site) {
	named := map[URL]bool{}
	for _, site := range written {
		named[site.URL] = true
	}
	for _, site := range written {
		urls := found[site.URL]
		if len(urls) == 0 {
			expanded = append(expanded, site)
		}
		for _, url := range urls {
			// A repository may be made public between two listings.
			site.URL = url
			site.AllowPublic = false
			if !named[url] {
				expanded = append(expanded, site)
			}
		}
	}
	return expanded
}

func (d *Document) refuseTooManyPools(profile string) {
	d.Refuse(ProfileKey(profile), fmt.Sprintf("takes the config over the limit of %d pools: serve fewer profiles at fewer scopes", listlimit.Pools))
}
