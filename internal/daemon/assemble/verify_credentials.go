package assemble

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/credential"
	"github.com/pitcrew/pitcrew/internal/daemon/feed"
	"github.com/pitcrew/pitcrew/internal/github/access"
	"github.com/pitcrew/pitcrew/internal/text/redact"
)

const (
	// VerifyTimeout is how long a reload waits for GitHub to accept its new credentials.
	VerifyTimeout     = 25 * time.Second
	concurrentSignIns = 16
	// sampledRepositories is how many repositories of an OWNER/* a new credential
	// is tried at. One is enough to accept it, as the operator cannot leave out
	// a repository that refuses every credential.
	sampledRepositories = 3
)

// A signIn is the outcome of trying a site's new credential.
type signIn struct {
	site config.Site
	// err is nil if GitHub accepted the credential.
	err error
	// rejected tells a refusal from the lack of an answer.
	rejected bool
}

// VerifyCredentials tries each credential that next uses at a site where current
// does not. The error holds those that GitHub rejects. Those on which it gives no
// answer are only warned of, so that a reload also works during an outage.
func VerifyCredentials(ctx context.Context, current, next Setup, feeds []feed.Feed, problems feed.Problems) (warnings []string, err error) {
	sites := next.Doc.Clone().Sites()
	isNew := newSince(current, next)
	served := slices.DeleteFunc(servedSites(sites), func(site config.Site) bool { return !isNew(site) })
	results := signInAtEach(ctx, next, served)
	for _, f := range feeds {
		// A feed that merely cannot be fetched has a warning of its own.
		site := siteOfFeed(sites, f)
		err := problems[f.ID].FetchErr
		if access.Lasting(err) && isNew(site) {
			results = append(results, signIn{site, err, true})
		}
	}
	return reportSignIns(next.Doc.Clone(), results)
}

// servedSites returns each site of a profile once.
func servedSites(sites config.Sites) []config.Site {
	seen := map[config.Site]bool{}
	return slices.DeleteFunc(append(slices.Concat(sites.ByProfile...), sites.Extra...), func(site config.Site) bool {
		repeated := seen[site]
		seen[site] = true
		return repeated
	})
}

func siteOfFeed(sites config.Sites, f feed.Feed) config.Site {
	for _, site := range sites.Wildcards() {
		if site.URL == f.Wildcard {
			return site
		}
	}
	return *sites.Remote
}

// newSince returns a test of whether a site of next signs in differently from every site of current.
func newSince(current, next Setup) func(config.Site) bool {
	sites := current.Doc.Clone().Sites()
	all := slices.Concat(servedSites(sites), sites.Wildcards())
	if sites.Remote != nil {
		all = append(all, *sites.Remote)
	}
	known := map[scopeKey]bool{}
	for _, site := range all {
		known[current.scopeKey(site)] = true
	}
	return func(site config.Site) bool { return !known[next.scopeKey(site)] }
}

func (s Setup) scopeKey(site config.Site) scopeKey {
	options, _, _ := s.secrets.Options(site) // a setup has read all of its secrets
	return keyOf(options, credential.SourceOf(site.Credential))
}

// signInAtEach uses the scopes that the manager will get, so that it need not sign in again.
func signInAtEach(ctx context.Context, next Setup, sites []config.Site) []signIn {
	ctx, cancel := context.WithTimeout(ctx, VerifyTimeout)
	defer cancel()
	found := next.Repositories()
	results := make([]signIn, len(sites))
	var group errgroup.Group
	group.SetLimit(concurrentSignIns)
	for i, site := range sites {
		scopes := next.verifiers(site, found[site.URL])
		group.Go(func() error {
			err := verifyAny(ctx, scopes)
			results[i] = signIn{site, err, errors.Is(err, github.ErrRejected)}
			return nil
		})
	}
	_ = group.Wait() // each error is in its signIn
	return results
}

// verifiers returns a site's scope, or a sample of the scopes of an OWNER/*.
func (s Setup) verifiers(site config.Site, repositories []config.URL) (sample []github.Verifier) {
	if _, wildcard := site.URL.Owner(); wildcard {
		site.AllowPublic = false
	} else {
		repositories = []config.URL{site.URL}
	}
	for _, url := range repositories {
		site.URL = url
		scope, ok := github.ScopeAs[github.Verifier](s.conns.scopes[s.scopeKey(site)])
		if ok && len(sample) < sampledRepositories {
			sample = append(sample, scope)
		}
	}
	return sample
}

// verifyAny returns a rejection only if every scope gives one.
func verifyAny(ctx context.Context, scopes []github.Verifier) (err error) {
	for _, scope := range scopes {
		err = scope.Verify(ctx)
		if !errors.Is(err, github.ErrRejected) {
			break
		}
	}
	if errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, github.ErrThrottled) {
		return fmt.Errorf("GitHub did not answer within %v", VerifyTimeout)
	}
	return err
}

// reportSignIns gives one fault or one warning for each key of the config that names a credential.
func reportSignIns(doc *config.Document, results []signIn) (warnings []string, err error) {
	rejected, unanswered := map[string][]signIn{}, map[string][]signIn{}
	for _, v := range results {
		switch key := v.site.Credential.Key; {
		case v.rejected:
			rejected[key] = append(rejected[key], v)
		case v.err != nil:
			unanswered[key] = append(unanswered[key], v)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(rejected)) {
		doc.Refuse(key, fmt.Sprintf("does not work at %s: %v", urlsOf(rejected[key]), rejected[key][0].err))
	}
	for _, key := range slices.Sorted(maps.Keys(unanswered)) {
		warnings = append(warnings, redact.Secrets(fmt.Sprintf("%s could not be checked at %s, so a reload uses it without a check: %v",
			key, urlsOf(unanswered[key]), unanswered[key][0].err)))
	}
	return warnings, doc.Err()
}

func urlsOf(results []signIn) string {
	var urls []string
	for _, v := range results {
		urls = append(urls, string(v.site.URL))
	}
	return listURLs(distinct(urls))
}
