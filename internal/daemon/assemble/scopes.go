package assemble

import (
	"errors"
	"slices"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/credential"
)

// A placeholderScope stands in for a scope that is at fault, or is only checked offline.
type placeholderScope string

func (s placeholderScope) URL() string                            { return string(s) }
func (placeholderScope) Listener(github.ScaleSet) github.Listener { return nil }

// dropPlaceholders removes the pools of an OWNER/* with no repository. Workers may
// be left from when it had more, so their backends are still searched.
func dropPlaceholders(result *pitcrew.Config) {
	result.Pools = slices.DeleteFunc(result.Pools, func(p pitcrew.Pool) bool {
		_, isPlaceholder := p.Scope.(placeholderScope)
		if isPlaceholder {
			result.FormerBackends = append(result.FormerBackends, p.Backend)
		}
		return isPlaceholder
	})
}

func (a assembler) scope(site config.Site) github.Scope {
	if _, wildcard := site.URL.Owner(); wildcard || a.offline || a.doc.HasFault(site.Credential.Key) {
		return placeholderScope(site.URL)
	}
	options, key, err := a.secrets.Options(site)
	if err != nil {
		a.refuseCredential(key, err)
		return placeholderScope(site.URL)
	}
	if flag := a.doc.FlagFor("github.allow_public"); flag != "" {
		// Other commands, such as status, show the refusal too. So it names the one that has the flag.
		options.AllowPublicSetting = "`pitcrew run " + flag + "`"
	}
	scope, err := a.conns.scope(options, credential.SourceOf(site.Credential))
	if err != nil {
		// The error does not say which option is at fault.
		options.RootCAs = nil
		if _, withoutCA := github.NewScope(options); withoutCA == nil {
			key = site.CAKey
		}
		a.doc.AddError(key, err)
		return placeholderScope(site.URL)
	}
	return scope
}

// refuseCredential records why a credential cannot be read. It advises a flag only if the config was made from flags.
func (a assembler) refuseCredential(key string, err error) {
	if missing, ok := errors.AsType[credential.NoTokenError](err); ok {
		missing.CommandFlag = a.doc.FlagFor("github.token_command")
		err = missing
	}
	a.doc.Refuse(key, err.Error())
}

// formerScope lends the top-level credentials to URLs on their own hosts. It
// reads them at once, as the function that it returns must not block.
func formerScope(top []config.Site, secrets *credential.Reader) func(url string) github.Scope {
	var usable []config.Site
	for _, site := range top {
		if _, _, err := secrets.Options(site); err == nil {
			usable = append(usable, site)
		}
	}
	parents := config.NewParents(usable)
	return func(url string) github.Scope {
		canonical, err := github.ParseURL(url)
		site, ok := parents.Inherit(config.URL(canonical))
		if err != nil || !ok {
			return nil
		}
		options, _, err := secrets.Options(site)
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
