package cli

import (
	"cmp"
	"errors"
	"strings"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/config"
	"github.com/pitcrew/pitcrew/profile"
)

// An assembler turns one document into a manager's config. Where a part is at
// fault it records that and uses a stand-in, so that the rest is still checked.
type assembler struct {
	Process
	doc   *config.Document
	conns *connections
	// offline reads no credential and no Docker context. The result cannot be run.
	offline bool
}

var errNoConfig = misuse(errors.New("there is nothing to serve: give --url or --config, or write ./" + defaultFile))

// namedScope stands in for a scope in a config that is only checked.
type namedScope string

func (s namedScope) URL() string                            { return string(s) }
func (namedScope) Listener(github.ScaleSet) github.Listener { return nil }

func (a assembler) assemble() (pitcrew.Config, error) {
	if a.doc == nil {
		return pitcrew.Config{}, errNoConfig
	}
	stateDir, err := a.stateDir(a.doc.StateDir)
	if err != nil && !a.offline && !a.doc.Faulty("state_dir") {
		a.doc.Refuse("state_dir", err.Error())
	}
	result := pitcrew.Config{StateDir: cmp.Or(stateDir, "."), Instance: a.doc.Instance, Shutdown: pitcrew.Shutdown(strings.ToLower(a.doc.Shutdown))}

	a.share(&result)

	sites := a.doc.Sites()
	keys := keyring{a.Getenv, map[config.Path][]byte{}}
	scopes := map[config.Site]github.Scope{}
	for i, p := range a.doc.Profiles {
		pool := pitcrew.Pool{Profile: p.Value.Profile(p.Name), Backend: a.backend(p.Name, p.Value), Scope: namedScope("")}
		if len(sites.ByProfile[i]) == 0 {
			result.Pools = append(result.Pools, pool)
		}
		for _, site := range sites.ByProfile[i] {
			if scopes[site] == nil {
				scopes[site] = a.scope(site, keys)
			}
			pool.Scope = scopes[site]
			result.Pools = append(result.Pools, pool)
		}
	}
	a.doc.Blame("", result.Validate())
	if err := a.doc.Err(); err != nil {
		return pitcrew.Config{}, misuse(err)
	}
	if !a.offline {
		result.FormerScope = formerScope(sites.Top, keys)
	}
	return result, nil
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

func (a assembler) backend(name string, p config.Profile) backend.Backend {
	options := docker.Options{
		Host: p.Docker.Host, Platform: p.Docker.Platform, PIDs: p.Docker.PIDs,
		ShmSize: int64(p.Docker.ShmSize), RunnerDir: p.Docker.RunnerDir, Network: p.Docker.Network,
	}
	const anyHost = "unix:///var/run/docker.sock"
	if a.offline {
		options.Host = cmp.Or(options.Host, anyHost)
	} else {
		options.Host = cmp.Or(options.Host, a.Getenv("DOCKER_HOST"))
	}
	key := config.ProfileKey(name)
	if _, err := a.conns.engine(options.Host); err != nil {
		a.doc.Refuse(key+".docker.host", "leads to no engine: "+err.Error())
		options.Host = anyHost
	}
	b, err := a.conns.backend(options)
	if err != nil {
		a.doc.Blame(key, err)
		return new(docker.Backend)
	}
	return b
}

func (a assembler) scope(site config.Site, keys keyring) github.Scope {
	if a.offline || a.doc.Faulty(site.Credential.Key) {
		return namedScope(site.URL)
	}
	options, key, err := keys.options(site)
	if err != nil {
		a.doc.Refuse(key, err.Error())
		return namedScope(site.URL)
	}
	scope, err := a.conns.scope(options)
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
