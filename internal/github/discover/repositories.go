package discover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/github/access"
	"github.com/pitcrew/pitcrew/internal/github/scaleset"
)

const (
	maxPages    = 100
	maxReadings = 4
)

// Repositories are those of one owner. They are safe for concurrent use.
type Repositories struct {
	client *access.Client
	last   atomic.Pointer[reading]
}

// A reading is one pass over every page.
type reading struct {
	pages []scaleset.Page
	urls  []string
}

// NewRepositories returns the repositories of opts.URL, which is
// https://HOST/OWNER for a personal account or an organization. It does no I/O.
func NewRepositories(opts github.Options) (*Repositories, error) {
	client, err := connect(opts, access.Organization, "an owner: write https://HOST/OWNER")
	if err != nil {
		return nil, err
	}
	r := &Repositories{client: client}
	r.last.Store(new(reading))
	return r, nil
}

// List returns the canonical URLs, sorted, of the owner's private repositories
// that the credential can administer and that are neither archived nor disabled.
// It returns all of them or an error. The credential may see at most 10,000.
func (r *Repositories) List(ctx context.Context) ([]string, error) {
	now, err := r.readUntilStable(ctx, *r.last.Load())
	if err != nil {
		need := access.ManageRunners(access.Repository)
		need.To = "administer the repositories of"
		return nil, fmt.Errorf("%s/*: %w", r.client.At, r.client.Explain(err, need))
	}
	r.last.Store(&now)
	// GitHub does not name the organizations that it leaves out, but it leaves out all of their repositories.
	if len(now.urls) == 0 && now.pages[0].NeedsSSO {
		return nil, access.Refuse("%s/*: GitHub lists no repositories, and hides some organizations from the token: if this is one of them, %s", r.client.At, r.client.AuthorizeSSO())
	}
	return slices.Clone(now.urls), nil
}

// readUntilStable reads until two readings agree. A repository that is deleted between
// two pages moves another onto the page already read, where it would be missed.
func (r *Repositories) readUntilStable(ctx context.Context, last reading) (reading, error) {
	for range maxReadings {
		pages, err := r.read(ctx, last.pages)
		if err != nil {
			return reading{}, err
		}
		urls, err := servable(pages, r.client.At, r.client.IsApp)
		if err != nil {
			return reading{}, err
		}
		agreed := last.pages != nil && slices.Equal(urls, last.urls)
		last = reading{pages, urls}
		if agreed || len(pages) == 1 {
			return last, nil
		}
	}
	return reading{}, errors.New("the repositories kept changing while they were listed: try again")
}

func (r *Repositories) read(ctx context.Context, last []scaleset.Page) ([]scaleset.Page, error) {
	var pages []scaleset.Page
	// One page more shows that a full last page is the last.
	for i := range maxPages + 1 {
		var known scaleset.Page
		if i < len(last) {
			known = last[i]
		}
		page, err := r.client.Repositories(ctx, i+1, known)
		if err != nil {
			return nil, err
		}
		pages = append(pages, page)
		if !page.More && (i < maxPages || len(page.Repositories) == 0) {
			return pages, nil
		}
	}
	return nil, fmt.Errorf("the credential sees over %d repositories: use one that sees fewer, or name each repository's url", maxPages*scaleset.PageSize)
}

// servable picks the owner's repositories that can have runners.
func servable(pages []scaleset.Page, owner access.Location, isApp bool) ([]string, error) {
	var urls []string
	for _, page := range pages {
		for _, repo := range page.Repositories {
			login, _, _ := strings.Cut(repo.FullName, "/")
			owned := strings.EqualFold(login, owner.Name)
			if isApp && !owned { // an installation belongs to one account
				return nil, fmt.Errorf("the App's installation belongs to %.50q: correct installation_id, or leave it out, and PitCrew looks it up", login)
			}
			active := !repo.Archived && !repo.Disabled
			mayManage := isApp || repo.Permissions.Admin
			if !owned || !*repo.Private || !active || !mayManage {
				continue
			}
			at, err := owner.Repository(repo.FullName)
			if err != nil {
				return nil, fmt.Errorf("read GitHub's list: %w", err)
			}
			urls = append(urls, at.String())
		}
	}
	slices.Sort(urls)
	return slices.Compact(urls), nil
}
