package scaleset

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// PageSize is the most that GitHub puts on a page.
const PageSize = 100

// A Repository is one that the credential can see.
type Repository struct {
	FullName           string `json:"full_name"`
	Private            *bool  // never nil
	Archived, Disabled bool
	// Permissions are those of a token's user. They say nothing of an App.
	Permissions struct{ Admin bool }
}

// A Page is a part of the credential's repositories.
type Page struct {
	Repositories []Repository
	// More reports that the next page may hold some too.
	More bool
	// NeedsSSO reports that GitHub left out organizations whose single sign-on has not authorized the token.
	NeedsSSO bool

	etag string
}

type userRepositories []Repository

func (l userRepositories) complete() bool {
	return l != nil && !slices.ContainsFunc(l, func(r Repository) bool { return r.FullName == "" || r.Private == nil })
}

type appRepositories struct{ Repositories userRepositories }

func (l appRepositories) complete() bool { return l.Repositories.complete() }

// Repositories reads a page, from 1, of the repositories that the credential can
// see, whoever owns them. It returns last, which may be zero, if that still holds.
// Pages are asked for by number, so a paging link cannot lead the credential elsewhere.
func (c *Client) Repositories(ctx context.Context, number int, last Page) (Page, error) {
	call := restCall{
		op: OpListRepositories, path: "installation/repositories", etag: last.etag, asAdmin: true,
		query: url.Values{"per_page": {strconv.Itoa(PageSize)}, "page": {strconv.Itoa(number)}},
	}
	if c.config.App == nil {
		call.path = "user/repos"
		call.query.Set("visibility", "private")
		// With the oldest first, a new repository changes only the last page.
		call.query.Set("sort", "created")
		call.query.Set("direction", "asc")
	}
	a, err := c.rest(ctx, call)
	if err != nil {
		return Page{}, err
	}
	page := last
	if a.status != http.StatusNotModified {
		page = Page{etag: a.header.Get("ETag")}
		page.Repositories, err = c.listed(a)
		if err != nil {
			return Page{}, err
		}
	}
	page.NeedsSSO = strings.HasPrefix(a.header.Get(ssoHeader), "partial-results")
	// An ETag covers only the body, so a full page stays unchanged when another comes after it.
	page.More = page.More || len(page.Repositories) >= PageSize ||
		strings.Contains(strings.Join(a.header.Values("Link"), ","), `rel="next"`)
	return page, nil
}

func (c *Client) listed(a answer) ([]Repository, error) {
	if c.config.App == nil {
		return decode[userRepositories](a, nil)
	}
	l, err := decode[appRepositories](a, nil)
	return l.Repositories, err
}

// lacksRepoScope reports a classic token from which GitHub hides every private
// repository, without an error. Other credentials have no scopes.
func lacksRepoScope(h http.Header) bool {
	scopes := h.Values("X-OAuth-Scopes")
	return len(scopes) > 0 && scopes[0] != "" && !slices.Contains(strings.Fields(strings.ReplaceAll(scopes[0], ",", " ")), "repo")
}
