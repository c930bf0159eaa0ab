package assemble

import (
	"context"
	"fmt"
	"strings"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/feed"
	"github.com/pitcrew/pitcrew/internal/github/discover"
	"github.com/pitcrew/pitcrew/internal/text/textfile"
	"github.com/pitcrew/pitcrew/profile"
)

// feeds returns the document's feeds, and records why any cannot be made.
func (a assembler) feeds() []feed.Feed {
	var all []feed.Feed
	sites := a.doc.Sites()
	if sites.Remote != nil {
		if f, ok := a.fileFeed(*sites.Remote); ok {
			all = append(all, f)
		}
	}
	for _, site := range sites.Wildcards() {
		if f, ok := a.ownerFeed(site); ok {
			all = append(all, f)
		}
	}
	return all
}

// fileFeed returns the feed of profiles_from.
func (a assembler) fileFeed(site config.Site) (feed.Feed, bool) {
	options, ok := a.feedOptions(site)
	if !ok {
		return feed.Feed{}, false
	}
	from := a.doc.ProfilesFrom
	file, err := discover.NewFile(options, from.Path, string(from.Ref))
	if err != nil {
		a.doc.AddError("profiles_from", err)
		return feed.Feed{}, false
	}
	return feed.Feed{
		ID:       fmt.Sprintf("%s %q %q", site.URL, from.Path, from.Ref),
		Name:     from.Name(site.URL),
		Interval: feed.FileInterval,
		Fetch: func(ctx context.Context) (string, error) {
			data, err := file.Fetch(ctx)
			if err == nil {
				data, err = textfile.UTF8(data)
			}
			return string(data), err
		},
	}, true
}

// ownerFeed returns the feed of an OWNER/*.
func (a assembler) ownerFeed(site config.Site) (feed.Feed, bool) {
	options, ok := a.feedOptions(site)
	if !ok {
		return feed.Feed{}, false
	}
	options.URL, _ = site.URL.Owner()
	repositories, err := discover.NewRepositories(options)
	if err != nil {
		a.doc.AddError(site.Credential.Key, err)
		return feed.Feed{}, false
	}
	return feed.Feed{
		ID:       string(site.URL),
		Name:     shortURL(string(site.URL)),
		Wildcard: site.URL,
		Interval: feed.OwnerInterval,
		Fetch: func(ctx context.Context) (string, error) {
			urls, err := repositories.List(ctx)
			return strings.Join(urls, "\n"), err
		},
	}, true
}

// feedOptions returns a site's options, or else records the fault of its credential.
func (a assembler) feedOptions(site config.Site) (github.Options, bool) {
	if a.offline {
		return github.Options{URL: string(site.URL), Token: profile.NewSecret("unused")}, true
	}
	if a.doc.HasFault(site.Credential.Key) {
		return github.Options{}, false
	}
	options, key, err := a.secrets.Options(site)
	if err != nil {
		a.refuseCredential(key, err)
	}
	return options, err == nil
}

// addFeeds adds the profiles of profiles_from to the document. It returns the repositories that each OWNER/* stands for.
func (a assembler) addFeeds(fetched feed.Cache) map[config.URL][]config.URL {
	repositories := map[config.URL][]config.URL{}
	for _, f := range a.feeds() {
		switch {
		case !fetched.Has(f):
		case f.Wildcard == "":
			a.doc.AddRemote(f.Name, fetched[f.ID])
		default:
			repositories[f.Wildcard] = splitURLs(fetched[f.ID])
		}
	}
	return repositories
}

// Repositories returns the repositories that each OWNER/* of the setup stands for.
func (s Setup) Repositories() map[config.URL][]config.URL {
	repositories := map[config.URL][]config.URL{}
	for _, site := range s.Doc.Sites().Wildcards() {
		repositories[site.URL] = splitURLs(s.Fetched[string(site.URL)])
	}
	return repositories
}

func splitURLs(text string) []config.URL {
	var urls []config.URL
	for url := range strings.FieldsSeq(text) {
		urls = append(urls, config.URL(url))
	}
	return urls
}

func shortURL(url string) string { return strings.TrimPrefix(url, "https://") }
