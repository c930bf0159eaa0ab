package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/github/discover"
	"github.com/pitcrew/pitcrew/internal/text/textfile"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	fileInterval  = 30 * time.Second
	ownerInterval = time.Minute
)

// A feed is a part of the config that comes from GitHub, as text: the file of
// profiles_from, or the URLs that an OWNER/* stands for.
type feed struct {
	// id tells its copy from that of any other feed, and name is for messages.
	id, name string
	// wildcard is empty for the file.
	wildcard config.URL
	interval time.Duration
	fetch    func(context.Context) (string, error)
}

// feeds returns the document's feeds, and records why any cannot be had.
func (a assembler) feeds() (all []feed) {
	sites := a.doc.Sites()
	if from := a.doc.ProfilesFrom; sites.Remote != nil {
		if file, ok := reach(a, *sites.Remote, "profiles_from", func(o github.Options) (*discover.File, error) {
			return discover.NewFile(o, from.Path, string(from.Ref))
		}); ok {
			all = append(all, feed{
				id: fmt.Sprintf("%s %q %q", sites.Remote.URL, from.Path, from.Ref), name: from.Name(sites.Remote.URL), interval: fileInterval,
				fetch: func(ctx context.Context) (string, error) {
					data, err := file.Fetch(ctx)
					if err == nil {
						data, err = textfile.UTF8(data)
					}
					return string(data), err
				},
			})
		}
	}
	for _, site := range sites.Wildcards() {
		if owner, ok := reach(a, site, site.Credential.Key, func(o github.Options) (*discover.Repositories, error) {
			o.URL, _ = site.URL.Owner()
			return discover.NewRepositories(o)
		}); ok {
			all = append(all, feed{
				id: string(site.URL), name: shortURL(string(site.URL)), wildcard: site.URL, interval: ownerInterval,
				fetch: func(ctx context.Context) (string, error) {
					urls, err := owner.List(ctx)
					return strings.Join(urls, "\n"), err
				},
			})
		}
	}
	return all
}

// reach opens a client with a site's credential, or else records a fault of the credential or of the key.
func reach[T any](a assembler, site config.Site, key string, open func(github.Options) (*T, error)) (_ *T, ok bool) {
	options := github.Options{URL: string(site.URL), Token: profile.NewSecret("unused")}
	if !a.offline {
		if a.doc.Faulty(site.Credential.Key) {
			return nil, false
		}
		own, at, err := a.options(site)
		if err != nil {
			a.doc.Refuse(at, err.Error())
			return nil, false
		}
		options = own
	}
	client, err := open(options)
	a.doc.Blame(key, err)
	return client, err == nil
}

// A reading is the outcome of one fetch.
type reading struct {
	feed
	text string
	err  error
}

func (f feed) read(ctx context.Context) reading {
	text, err := f.fetch(ctx)
	return reading{f, text, err}
}

// poll sends a reading at every interval, and one at once if it is eager, until ctx ends.
func (f feed) poll(ctx context.Context, eager bool, readings chan<- reading) {
	ticker := time.NewTicker(f.interval)
	defer ticker.Stop()
	for due := eager; ctx.Err() == nil; due = true {
		if due {
			select {
			case readings <- f.read(ctx):
			case <-ctx.Done():
			}
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}
