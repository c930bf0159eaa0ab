// Package assemble turns a config document into a [pitcrew.Config]. It reads the secrets that the
// document names, adds its feeds, and makes its backends and scopes.
package assemble

import (
	"cmp"
	"strings"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/credential"
	"github.com/pitcrew/pitcrew/internal/daemon/feed"
	"github.com/pitcrew/pitcrew/internal/daemon/instance"
	"github.com/pitcrew/pitcrew/internal/daemon/peers"
	"github.com/pitcrew/pitcrew/profile"
)

// DefaultFile is the config that is read when none is named.
const DefaultFile = "pitcrew.yml"

// A Setup is a manager's config, with all that it was made from.
type Setup struct {
	pitcrew.Config
	// Local is the host's own document.
	Local *config.Document
	// Doc is Local with the profiles of profiles_from added.
	Doc *config.Document
	// Fetched holds the texts of the feeds that are in use.
	Fetched feed.Cache
	// Locations are where its profiles run, but for those on a backend of the embedding program.
	Locations []Location
	// ListenToken and WebhookURL are empty if the config has none, or was checked offline.
	ListenToken, WebhookURL profile.Secret
	// Group is this host and its peers. They have no tokens if the config was checked offline.
	Group peers.Group

	secrets *credential.Reader
	conns   *Connections
}

// Close closes the setup's connections. They can still be used, so a pool can drain afterwards.
func (s Setup) Close() { s.conns.Close() }

// CloseUnshared closes the connections that another setup does not use.
func (s Setup) CloseUnshared(kept Setup) { s.conns.closeExcept(kept.conns) }

// An assembler records each fault in its document and goes on with a placeholder, so that the rest is still checked.
type assembler struct {
	env     Environment
	secrets *credential.Reader
	doc     *config.Document
	conns   *Connections
	// offline reads no credential and no Docker context. The result cannot be run.
	offline bool
	private private
}

func newAssembler(env Environment, doc *config.Document) assembler {
	return assembler{env: env, secrets: env.newSecretReader(), doc: doc, conns: NewConnections()}
}

// assemble joins the local document, which it leaves as it is, and the texts of its feeds.
// If it fails, the caller still closes a.conns.
func (a assembler) assemble(fetched feed.Cache) (Setup, error) {
	local := a.doc
	a.doc = local.Clone()
	a.secrets = a.secrets.Clone()
	repositories := a.addFeeds(fetched)
	a.guardRegistryLogin(a.doc.Profiles[len(local.Profiles):])

	stateDir, err := a.env.StateDir(a.doc.StateDir)
	if err != nil && !a.offline && !a.doc.HasFault("state_dir") {
		a.doc.Refuse("state_dir", err.Error())
	}
	s := Setup{Local: local, Doc: a.doc, Fetched: fetched, secrets: a.secrets, conns: a.conns}
	s.Config = pitcrew.Config{
		StateDir:    cmp.Or(stateDir, "."),
		Instance:    instance.Resolve(a.doc.Instance),
		Shutdown:    pitcrew.Shutdown(strings.ToLower(a.doc.Shutdown)),
		MinFreeDisk: int64(a.doc.MinFreeDisk),
	}
	a.setAdmission(&s.Config)
	sites := a.doc.Sites()
	s.ListenToken = a.listenToken()
	s.WebhookURL = a.webhookURL()
	s.Group = a.peerGroup()
	a.private = a.findPrivate(local, sites, stateDir, s.Group, s.ListenToken, s.WebhookURL)
	s.Pools = a.pools(a.doc.Expand(sites, repositories))
	a.addExtensions(&s, config.ExpandSites(sites.Extra, repositories))
	a.doc.AddError("", s.Validate())
	if !a.offline {
		dropPlaceholders(&s.Config)
		s.FormerScope = formerScope(sites.Top, a.secrets)
	}
	for _, p := range a.doc.Profiles {
		if a.env.Extensions.Backends[string(p.Value.Backend)] == nil {
			s.Locations = MergeLocations(s.Locations, []Location{a.env.LocationOf(p.Value)})
		}
	}
	return s, Invalid(a.doc.Err())
}

// pools returns a pool for each profile at each of its sites. A profile with no site gets one at a placeholder.
func (a assembler) pools(sites [][]config.Site) []pitcrew.Pool {
	var pools []pitcrew.Pool
	scopes := map[config.Site]github.Scope{}
	for i, p := range a.doc.Profiles {
		pool := pitcrew.Pool{
			Profile:      p.Value.Profile(p.Name),
			Backend:      a.backend(p.Name, p.Value),
			Scope:        placeholderScope(""),
			HoldsSecrets: p.Value.HoldsSecrets(),
		}
		if len(sites[i]) == 0 {
			pools = append(pools, pool)
		}
		for _, site := range sites[i] {
			if scopes[site] == nil {
				scopes[site] = a.scope(site)
			}
			pool.Scope = scopes[site]
			pools = append(pools, pool)
		}
	}
	return pools
}

// setAdmission sets the budget and the admitter.
func (a assembler) setAdmission(c *pitcrew.Config) {
	if dir := a.doc.Admission.LockDir; dir != "" {
		c.Admitter = admission.FileLock(string(dir))
	}
	// Sums over amounts that were refused would report faults that are not there.
	if a.doc.HasFault("admission.budget") {
		return
	}
	for _, p := range a.doc.Profiles {
		key := config.ProfileKey(p.Name)
		if a.doc.HasFault(key+".resources") || a.doc.HasFault(key+".admission") {
			return
		}
	}
	c.Budget = profile.Quantities(a.doc.Admission.Budget.Quantities)
	c.AutoBudget = a.doc.Admission.Budget.Auto
}
