package cli

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/profile"
)

// An assembler turns a config into a manager's. Where a part is at fault it
// records that and uses a stand-in, so that the rest is still checked.
type assembler struct {
	keyring
	doc   *config.Document
	conns *connections
	// offline reads no credential and no Docker context. The result cannot be run.
	offline bool
	private private
}

var errNoConfig = program.Misuse(errors.New("there is nothing to serve: give --url or --config, or write ./" + defaultFile))

// namedScope stands in for a scope in a config that is only checked.
type namedScope string

func (s namedScope) URL() string                            { return string(s) }
func (namedScope) Listener(github.ScaleSet) github.Listener { return nil }

// A setup is a manager's config, with all that it was made from.
type setup struct {
	pitcrew.Config
	// local is the host's own document, and doc has the profiles of profiles_from too.
	local, doc *config.Document
	copies     copies
	keys       keyring
	conns      *connections
	// places are where its profiles run.
	places  []place
	outlets outlets
}

// assemble joins a local document, which it leaves as it is, and copies of its feeds.
// If it fails, the caller still closes a.conns.
func (a assembler) assemble(fetched copies) (setup, error) {
	if a.doc == nil {
		return setup{}, errNoConfig
	}
	local := a.doc
	a.doc, a.keyring = local.Clone(), a.clone()
	found := map[config.URL][]config.URL{}
	for _, f := range a.feeds() {
		if text, ok := fetched[f.id]; ok && f.wildcard == "" {
			a.doc.AddRemote(f.name, text)
		} else {
			for url := range strings.FieldsSeq(text) {
				found[f.wildcard] = append(found[f.wildcard], config.URL(url))
			}
		}
	}
	a.guardRegistryLogin(a.doc.Profiles[len(local.Profiles):])

	stateDir, err := a.stateDir(a.doc.StateDir)
	if err != nil && !a.offline && !a.doc.Faulty("state_dir") {
		a.doc.Refuse("state_dir", err.Error())
	}
	result := pitcrew.Config{
		StateDir: cmp.Or(stateDir, "."), Instance: a.doc.Instance,
		Shutdown: pitcrew.Shutdown(strings.ToLower(a.doc.Shutdown)), MinFreeDisk: int64(a.doc.MinFreeDisk),
	}
	a.share(&result)
	sites := a.doc.Sites()
	outlets := a.outlets()
	a.private = a.findPrivate(local, sites, stateDir, outlets)
	result.Pools = a.pools(a.doc.Expand(sites, found))
	a.doc.Blame("", result.Validate())
	if !a.offline {
		dropStandIns(&result)
		result.FormerScope = formerScope(sites.Top, a.keyring)
	}
	var places []place
	for _, p := range a.doc.Profiles {
		places = union(places, []place{a.placeOf(p.Value).public()})
	}
	return setup{result, local, a.doc, fetched, a.keyring, a.conns, places, outlets}, program.Misuse(a.doc.Err())
}

func (a assembler) pools(sites [][]config.Site) (pools []pitcrew.Pool) {
	scopes := map[config.Site]github.Scope{}
	for i, p := range a.doc.Profiles {
		pool := pitcrew.Pool{Profile: p.Value.Profile(p.Name), Backend: a.backend(p.Name, p.Value), Scope: namedScope("")}
		pool.HoldsSecrets = p.Value.HoldsSecrets()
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

// dropStandIns removes the pools of an OWNER/* with no repository. Workers may
// be left from when it had more, so their backends are still searched.
func dropStandIns(result *pitcrew.Config) {
	result.Pools = slices.DeleteFunc(result.Pools, func(p pitcrew.Pool) bool {
		_, standIn := p.Scope.(namedScope)
		if standIn {
			result.FormerBackends = append(result.FormerBackends, p.Backend)
		}
		return standIn
	})
}

// share sets the budget and the admitter.
func (a assembler) share(result *pitcrew.Config) {
	if dir := a.doc.Admission.LockDir; dir != "" {
		result.Admitter = admission.FileLock(string(dir))
	}
	// Sums over amounts that were refused would report faults that are not there.
	unsound := a.doc.Faulty("admission.budget")
	for _, p := range a.doc.Profiles {
		key := config.ProfileKey(p.Name)
		unsound = unsound || a.doc.Faulty(key+".resources") || a.doc.Faulty(key+".admission")
	}
	if budget := a.doc.Admission.Budget; !unsound {
		result.Budget, result.AutoBudget = profile.Quantities(budget.Quantities), budget.Auto
	}
}

func (a assembler) scope(site config.Site) github.Scope {
	if _, wildcard := site.URL.Owner(); wildcard || a.offline || a.doc.Faulty(site.Credential.Key) {
		return namedScope(site.URL)
	}
	options, key, err := a.options(site)
	if err != nil {
		a.doc.Refuse(key, err.Error())
		return namedScope(site.URL)
	}
	scope, err := a.conns.scope(options, originOf(site.Credential))
	if err != nil {
		// The error does not say which option is at fault.
		options.RootCAs = nil
		if _, withoutCA := github.NewScope(options); withoutCA == nil {
			key = site.CAKey
		}
		a.doc.Blame(key, err)
		return namedScope(site.URL)
	}
	return scope
}

// formerScope lends the top-level credentials to URLs on their own hosts. It
// reads them at once, as the function that it returns must not block.
func formerScope(top []config.Site, keys keyring) func(url string) github.Scope {
	var usable []config.Site
	for _, site := range top {
		if _, _, err := keys.options(site); err == nil {
			usable = append(usable, site)
		}
	}
	return func(url string) github.Scope {
		canonical, err := github.ParseURL(url)
		site, ok := config.Inherit(usable, config.URL(canonical))
		if err != nil || !ok {
			return nil
		}
		options, _, err := keys.options(site)
		if err != nil {
			return nil
		}
		scope, err := github.NewScope(options)
		if err != nil {
			return nil
		}
		return scope
	}
}

// checkOffline reports a document's faults, as far as no network, credential or engine is needed to find them.
func (p Process) checkOffline(doc *config.Document) (setup, error) {
	a := assembler{keyring: newKeyring(p), doc: doc, conns: newConnections(), offline: true}
	defer a.conns.close()
	return a.assemble(nil)
}
