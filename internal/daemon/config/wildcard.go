package config

import (
	"fmt"
	"slices"
	"strings"
)

const wildcard = "/*"

// Owner returns the owner's URL if this one is OWNER/*.
func (u URL) Owner() (string, bool) { return strings.CutSuffix(string(u), wildcard) }

// Wildcards returns the first site of each URL that is OWNER/*.
func (s Sites) Wildcards() (all []Site) {
	seen := map[URL]bool{}
	for _, site := range slices.Concat(s.Top, slices.Concat(s.ByProfile...)) {
		if _, ok := site.URL.Owner(); ok && !seen[site.URL] {
			seen[site.URL], all = true, append(all, site)
		}
	}
	return all
}

// Expand returns each profile's sites, with the repositories that were found in
// place of each OWNER/*. One for which there are none stays. A repository that a
// profile also names keeps the settings that it has there.
func (d *Document) Expand(sites Sites, found map[URL][]URL) [][]Site {
	expanded := make([][]Site, len(sites.ByProfile))
	pools := 0
	for i, written := range sites.ByProfile {
		named := map[URL]bool{}
		for _, site := range written {
			named[site.URL] = true
		}
		for _, site := range written {
			urls := found[site.URL]
			if len(urls) == 0 {
				expanded[i] = append(expanded[i], site)
			}
			for _, url := range urls {
				// A repository may be made public between two looks.
				if site.URL, site.AllowPublic = url, false; !named[url] {
					expanded[i] = append(expanded[i], site)
				}
			}
		}
		if pools += len(expanded[i]); pools > maxPools {
			d.refusePools(d.Profiles[i].Name)
			return make([][]Site, len(expanded))
		}
	}
	return expanded
}

func (d *Document) refusePools(profile string) {
	d.Refuse(ProfileKey(profile), fmt.Sprintf("takes the config past %d pools, which is the limit: serve fewer profiles at fewer scopes", maxPools))
}
