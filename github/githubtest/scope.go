package githubtest

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

const (
	enterprisePrefix = "enterprises/"
	defaultGroupID   = 1
)

// Visibility says who can see a repository.
type Visibility string

// The visibilities. Every repository exists, and is private, until told otherwise.
const (
	Private  Visibility = "private"
	Internal Visibility = "internal"
	Public   Visibility = "public"
	Missing  Visibility = "missing" // there is no such repository
)

// SetVisibility changes a repository, given as OWNER/NAME.
func (s *Server) SetVisibility(repository string, v Visibility) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.repositories[strings.ToLower(repository)] = v
	s.fillAll()
}

// A RunnerGroup holds scale sets. Every scope starts with one named Default.
type RunnerGroup struct {
	Scope string
	Name  string
	// AllowPublic lets an organization's or enterprise's group take the jobs
	// of public repositories, which otherwise never arrive.
	AllowPublic bool
	// Selected holds the only repositories, as OWNER/NAME, whose jobs the group
	// takes, or an enterprise's only organizations. Nil means all.
	Selected []string
	// Workflows are those that the group is listed as restricted to, which has
	// no bearing on the server's jobs. Nil means no restriction.
	Workflows []string
}

// AddRunnerGroup makes a group, or changes the one of that name, and returns its id.
func (s *Server) AddRunnerGroup(g RunnerGroup) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	sc := s.scope(g.Scope)
	found := sc.groupByName(g.Name)
	if found == nil {
		found = &group{id: s.nextID(), name: g.Name}
		sc.groups[found.id] = found
	}
	found.allowPublic = g.AllowPublic
	found.selected = slices.Clone(g.Selected)
	found.workflows = slices.Clone(g.Workflows)
	s.fillAll()
	return found.id
}

type scope struct {
	name    string // in lower case
	groups  map[int64]*group
	runners map[string]*runner     // by name, in lower case
	sets    map[string][]*scaleSet // likewise, with one for each group that has the name
}

type group struct {
	id          int64
	name        string
	allowPublic bool
	selected    []string
	workflows   []string
}

// scope returns the scope of that name, which it makes on first use.
func (s *Server) scope(name string) *scope {
	name = strings.ToLower(name)
	if s.scopes[name] == nil {
		s.scopes[name] = &scope{
			name:    name,
			groups:  map[int64]*group{defaultGroupID: {id: defaultGroupID, name: "Default"}},
			runners: map[string]*runner{},
			sets:    map[string][]*scaleSet{},
		}
	}
	return s.scopes[name]
}

func (sc *scope) groupByName(name string) *group {
	for _, g := range sc.groups {
		if strings.EqualFold(g.name, name) {
			return g
		}
	}
	return nil
}

// addSet lets a set be found by its name. Sets of one name stay oldest first.
func (sc *scope) addSet(set *scaleSet) {
	name := strings.ToLower(set.name)
	sc.sets[name] = append(sc.sets[name], set)
	slices.SortFunc(sc.sets[name], func(a, b *scaleSet) int { return cmp.Compare(a.id, b.id) })
}

func (sc *scope) removeSet(set *scaleSet) {
	name := strings.ToLower(set.name)
	sc.sets[name] = slices.DeleteFunc(sc.sets[name], func(other *scaleSet) bool { return other == set })
}

// covers reports whether inner is the scope outer, or one of its repositories.
func covers(outer, inner string) bool {
	owner, _, _ := strings.Cut(inner, "/")
	return strings.EqualFold(outer, inner) || strings.EqualFold(outer, owner)
}

// reaches reports whether a repository's jobs can go to a set.
func (s *Server) reaches(repository string, set *scaleSet) bool {
	if set.scope.name == repository {
		return true
	}
	if s.repositories[repository] == Public && !set.group.allowPublic {
		return false
	}
	if selected := set.group.selected; selected != nil && !slices.ContainsFunc(selected, func(outer string) bool { return covers(outer, repository) }) {
		return false
	}
	enterprise, ok := strings.CutPrefix(set.scope.name, enterprisePrefix)
	if !ok {
		return covers(set.scope.name, repository)
	}
	for name, orgs := range s.opts.Enterprises {
		if strings.EqualFold(name, enterprise) {
			return slices.ContainsFunc(orgs, func(org string) bool { return covers(org, repository) })
		}
	}
	return true
}

func (s *Server) getRepository(r *request) reply {
	name := r.scopeName()
	visibility := cmp.Or(s.repositories[name], Private)
	grant, known := s.grantOf(r)
	if !known && r.credential() != "" {
		return badCredentials()
	}
	readable := visibility == Public || (known && grant.sees(name))
	if visibility == Missing || !readable {
		return restNotFound()
	}
	return jsonReply(http.StatusOK, object{
		"name": r.params["repo"], "full_name": name, "owner": object{"login": r.params["owner"]},
		"private": visibility != Public, "visibility": visibility,
	})
}

func (s *Server) findGroup(r *request, sc *scope) reply {
	var found []object
	if g := sc.groupByName(r.URL.Query().Get("groupName")); g != nil {
		found = append(found, object{"id": g.id, "name": g.name, "size": 0, "isDefaultGroup": g.id == defaultGroupID})
	}
	return listReply(found)
}
