package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// A Repository appears in the listings of every credential that sees it.
type Repository struct {
	// Name is OWNER/NAME.
	Name               string
	Archived, Disabled bool
	// NotAdmin lists it as one that a token's user does not administer.
	NotAdmin bool
}

// AddRepository lists a repository after the others, or changes the one of that
// name. [Server.SetVisibility] makes it public, or deletes it.
func (s *Server) AddRepository(repo Repository) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.listed, func(r Repository) bool { return strings.EqualFold(r.Name, repo.Name) }); i >= 0 {
		s.listed[i] = repo
	} else {
		s.listed = append(s.listed, repo)
	}
}

func (s *Server) listUserRepositories(r *request) reply {
	grant, known := s.grantOf(r)
	switch {
	case !known:
		return badCredentials()
	case r.claims.Kind == installationToken:
		return notAccessible(r)
	}
	all := s.repositoriesOf(grant, !grant.ReadOnly)
	if want := r.URL.Query().Get("visibility"); want == "private" || want == "public" {
		all = slices.DeleteFunc(all, func(repo object) bool { return repo["private"] != (want == "private") })
	}
	page, links := pageOf(r, all)
	return conditionalReply(r, page, links)
}

func (s *Server) listInstallationRepositories(r *request) reply {
	grant, known := s.grantOf(r)
	switch {
	case !known:
		return badCredentials()
	case r.claims.Kind != installationToken:
		return notAccessible(r)
	}
	all := s.repositoriesOf(grant, false) // an App has no role in a repository
	page, links := pageOf(r, all)
	return conditionalReply(r, object{"total_count": len(all), "repositories": page}, links)
}

func (s *Server) repositoriesOf(grant Grant, admin bool) []object {
	all := []object{}
	for _, repo := range s.listed {
		if visibility := cmp.Or(s.repositories[strings.ToLower(repo.Name)], Private); visibility != Missing && grant.sees(repo.Name) {
			owner, name, _ := strings.Cut(repo.Name, "/")
			all = append(all, object{
				"name": name, "full_name": repo.Name, "owner": object{"login": owner},
				"private": visibility != Public, "visibility": visibility, "archived": repo.Archived, "disabled": repo.Disabled,
				"permissions": object{"admin": admin && !repo.NotAdmin},
			})
		}
	}
	return all
}

// pageOf returns the page that r asks for, and the link to the next if there is one.
func pageOf(r *request, all []object) ([]object, http.Header) {
	query := r.URL.Query()
	positive := func(name string, fallback int) int {
		n, _ := strconv.ParseInt(query.Get(name), 10, 32)
		return cmp.Or(max(int(n), 0), fallback)
	}
	size := min(positive("per_page", 30), 100)
	number := positive("page", 1)
	rest := all[min((number-1)*size, len(all)):]
	if len(rest) <= size {
		return rest, nil
	}
	query.Set("page", strconv.Itoa(number+1))
	return rest[:size], http.Header{"Link": {fmt.Sprintf(`<%s%s?%s>; rel="next"`, r.origin, r.URL.Path, query.Encode())}}
}
