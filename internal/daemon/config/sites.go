package config

import (
	"cmp"

	"github.com/pitcrew/pitcrew/internal/listlimit"
)

// DefaultTokenEnv holds the token of a config that names no credential.
const DefaultTokenEnv = "GITHUB_TOKEN"

const missingURL = "is missing: name a repository or an organization, such as https://github.com/acme"

// A Site is one scope, with the credential and certificates that are used to reach it.
type Site struct {
	URL         URL
	Credential  Credential
	AllowPublic bool
	CAFile      Path
	// CAKey is the key that names CAFile.
	CAKey string
}

// A Credential says where one secret is. Exactly one of TokenEnv, TokenFile, TokenCommand and App is set.
type Credential struct {
	// Key is the key that names the secret, whether or not it is written.
	Key          string
	TokenEnv     Variable
	TokenFile    Path
	TokenCommand Command
	App          App
}

// Sites are the scopes of a config.
type Sites struct {
	// Top holds those of the top-level github key.
	Top []Site
	// ByProfile holds each profile's, in the order of the profiles. A profile
	// has none only if the document has a fault.
	ByProfile [][]Site
	// Extra holds those of the embedding program's profiles: the same as Top, or none.
	Extra []Site
	// Remote is the repository of profiles_from. It is nil if there is none, or it has a fault.
	Remote *Site
}

// Sites works out where each profile is served, and records any faults.
func (d *Document) Sites() Sites {
	sites := Sites{Top: d.topSites()}
	if d.ProfilesFrom != nil {
		sites.Remote = d.remoteSite(sites.Top)
	}
	if d.extensions.UsesTopScopes {
		sites.Extra = sites.Top
		if len(sites.Top) == 0 && !d.HasFault("github") {
			d.Refuse("github.url", missingURL)
		}
	}
	parents := NewParents(sites.Top)
	if len(sites.Top) == 0 {
		parents = NewParents(d.fallbackParents())
	}

	pools := 0
	for _, p := range d.Profiles {
		served := sites.Top
		if len(p.Value.GitHub) > 0 {
			served = nil
		}
		for i, entry := range p.Value.GitHub {
			if pools+len(served) > listlimit.Pools {
				break
			}
			key := itemKey(ProfileKey(p.Name)+".github", i, len(p.Value.GitHub))
			served = append(served, d.profileSites(key, entry, sites.Top, parents)...)
		}
		pools += len(served)
		if pools > listlimit.Pools {
			d.refuseTooManyPools(p.Name)
			return Sites{ByProfile: make([][]Site, len(d.Profiles))}
		}
		if len(served) == 0 && !d.HasFault("github") && !d.HasFault(ProfileKey(p.Name)+".github") {
			d.Refuse("github.url", missingURL)
		}
		sites.ByProfile = append(sites.ByProfile, served)
	}
	return sites
}

// topSites returns the sites of the top-level github key.
func (d *Document) topSites() (sites []Site) {
	for i, entry := range d.GitHub {
		key := itemKey("github", i, len(d.GitHub))
		site := d.siteOf(key, entry)
		if len(entry.URL) == 0 && len(d.GitHub) > 1 {
			d.refuseMissing(key+".url", "is missing: each item of the list needs its own url")
		}
		for _, url := range entry.URL {
			site.URL = url
			sites = append(sites, site)
		}
	}
	return sites
}

// fallbackParents returns the site that profiles inherit from when the top level has no URL. It takes the
// URL of the first profile that needs the top-level credential, so that the credential goes to only one host.
func (d *Document) fallbackParents() []Site {
	var top GitHub
	if len(d.GitHub) > 0 {
		top = d.GitHub[0]
	}
	for _, p := range d.Profiles {
		for _, entry := range p.Value.GitHub {
			if len(entry.URL) > 0 && entry.credentialCount() == 0 {
				site := d.siteOf("github", top)
				site.URL = entry.URL[0]
				return []Site{site}
			}
		}
	}
	return nil
}

// profileSites returns the sites of one of a profile's own github mappings.
func (d *Document) profileSites(key string, entry GitHub, top []Site, parents Parents) (sites []Site) {
	own := d.siteOf(key, entry)
	urls := entry.URL
	if len(urls) == 0 && !d.HasFault(key+".url") {
		for _, site := range top {
			urls = append(urls, site.URL)
		}
	}
	for _, url := range urls {
		site, inherited := parents.Inherit(url)
		switch {
		case entry.credentialCount() > 0:
			site.Credential = own.Credential
		case !inherited:
			if !d.HasFault("github") {
				d.refuseMissing(key, "is on "+url.Host()+", but the top-level credential is for another host: give it a token_env, token_file, token_command or app of its own")
			}
			continue
		}
		if entry.AllowPublic != nil {
			site.AllowPublic = own.AllowPublic
		} else if len(top) == 0 && len(d.GitHub) > 0 {
			site.AllowPublic = d.GitHub[0].allowsPublic()
		}
		if entry.CAFile != "" {
			site.CAFile = own.CAFile
			site.CAKey = own.CAKey
		}
		sites = append(sites, site)
	}
	return sites
}

// siteOf checks a mapping, and returns its own settings, without the URL.
func (d *Document) siteOf(key string, entry GitHub) Site {
	site := Site{AllowPublic: entry.allowsPublic(), CAFile: entry.CAFile, CAKey: key + ".ca_file"}
	if entry.credentialCount() > 1 {
		d.Refuse(key, "has more than one credential: keep one of token_env, token_file, token_command and app")
	}
	switch {
	case entry.App != nil:
		if entry.App.ClientID == "" {
			d.refuseMissing(key+".app.client_id", "is missing: copy it from the App's settings page")
		}
		if entry.App.PrivateKeyFile == "" {
			d.refuseMissing(key+".app.private_key_file", "is missing: name the .pem file that GitHub generated for the App")
		}
		if entry.App.InstallationID < 0 {
			d.Refuse(key+".app.installation_id", "is negative: leave it out, and PitCrew looks it up")
		}
		site.Credential = Credential{Key: key + ".app.private_key_file", App: *entry.App}
	case entry.TokenFile != "":
		site.Credential = Credential{Key: key + ".token_file", TokenFile: entry.TokenFile}
	case entry.TokenCommand != Command{}:
		site.Credential = Credential{Key: key + ".token_command", TokenCommand: entry.TokenCommand}
	default:
		site.Credential = Credential{Key: key + ".token_env", TokenEnv: cmp.Or(entry.TokenEnv, DefaultTokenEnv)}
	}
	return site
}

func (g GitHub) credentialCount() (n int) {
	for _, set := range []bool{g.TokenEnv != "", g.TokenFile != "", g.TokenCommand != Command{}, g.App != nil} {
		if set {
			n++
		}
	}
	return n
}

func (g GitHub) allowsPublic() bool { return g.AllowPublic != nil && *g.AllowPublic }
