package config

import "slices"

// Parents are the sites from which other URLs take their settings.
type Parents struct {
	byURL map[URL]Site
	// byPrefix holds the first site of each host, and of each owner there.
	byPrefix map[string]Site
}

// NewParents indexes sites. Of several that are equally near a URL, the first counts.
func NewParents(sites []Site) Parents {
	p := Parents{byURL: map[URL]Site{}, byPrefix: map[string]Site{}}
	for _, site := range slices.Backward(sites) {
		p.byURL[site.URL] = site
		p.byPrefix[site.URL.prefix(0)] = site
		p.byPrefix[site.URL.prefix(1)] = site
	}
	return p
}

// Inherit returns a site for a URL from the nearest parent on its host, and
// reports whether there is one. AllowPublic is inherited only by the same URL,
// and an App's installation only by the same owner.
func (p Parents) Inherit(url URL) (Site, bool) {
	if site, ok := p.byURL[url]; ok {
		return site, true
	}
	site, ok := p.byPrefix[url.prefix(1)]
	if !ok {
		site, ok = p.byPrefix[url.prefix(0)]
		site.Credential.App.InstallationID = 0
	}
	site.URL = url
	site.AllowPublic = false
	return site, ok
}
