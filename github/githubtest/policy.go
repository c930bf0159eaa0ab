package githubtest

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// currentRunner is the version of the runner that the server offers for download.
const currentRunner = "2.330.0"

// asManager admits a REST call whose credential may manage the scope's runners.
func asManager(h func(*Server, *request, *scope) reply) handler {
	return func(s *Server, r *request) reply {
		name := r.scopeName()
		isApp := r.claims.Kind == installationToken
		grant, known := s.grantOf(r)
		switch {
		case !known:
			return badCredentials()
		case !grant.sees(name) || s.repositories[name] == Missing || s.isUser(name):
			return restNotFound()
		case grant.ReadOnly, isApp && !appMayManage(r.claims.Permissions, name):
			return notAccessible(r)
		}
		return h(s, r, s.scope(name))
	}
}

// appMayManage reports whether an App's permissions let it manage a scope's runners.
func appMayManage(permissions map[string]string, scope string) bool {
	switch {
	case strings.HasPrefix(scope, enterprisePrefix):
		return false
	case strings.Contains(scope, "/"):
		return permissions["administration"] == "write"
	}
	return permissions["organization_self_hosted_runners"] == "write"
}

func (*Server) listDownloads(*request, *scope) reply {
	return jsonReply(http.StatusOK, []object{{"os": "linux", "architecture": "x64", "filename": "actions-runner-linux-x64-" + currentRunner + ".tar.gz"}})
}

// listGroups puts every group on the first page.
func (*Server) listGroups(r *request, sc *scope) reply {
	groups := []object{}
	for _, id := range slices.Sorted(maps.Keys(sc.groups)) {
		g := sc.groups[id]
		visibility := "all"
		if g.selected != nil {
			visibility = "selected"
		}
		groups = append(groups, object{
			"id": id, "name": g.name, "default": id == defaultGroupID, "visibility": visibility, "allows_public_repositories": g.allowPublic,
			"restricted_to_workflows": g.workflows != nil, "selected_workflows": append([]string{}, g.workflows...),
		})
	}
	if page := r.URL.Query().Get("page"); page != "" && page != "1" {
		groups = groups[:0]
	}
	return jsonReply(http.StatusOK, object{"total_count": len(sc.groups), "runner_groups": groups})
}

func (s *Server) listSelected(r *request, sc *scope) reply {
	g := sc.groups[r.id("group")]
	if g == nil {
		return restNotFound()
	}
	kind := "repositories"
	members := []object{}
	if r.params["enterprise"] != "" {
		kind = "organizations"
	}
	for _, name := range g.selected {
		member := object{"login": name}
		if kind == "repositories" {
			member = object{"full_name": name, "private": s.repositories[strings.ToLower(name)] != Public}
		}
		members = append(members, member)
	}
	return jsonReply(http.StatusOK, object{"total_count": len(members), kind: members})
}
