package resttest

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// variables are those of all the queries that the server knows.
type variables struct {
	Owner, Name, Folder, Head, Path, After string
	IDs                                    []string
}

func (s *Server) graphQL(r *request) reply {
	var body struct {
		Query     string
		Variables variables
	}
	if !r.decode(&body) {
		return unprocessable("Problems parsing JSON")
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(body.Query, "query "), "(")
	// Each query has at most one connection whose size matters, and it comes first.
	var first int
	if _, after, found := strings.Cut(body.Query, "first: "); found {
		if _, err := fmt.Sscanf(after, "%d", &first); err != nil || first < 1 || first > 100 {
			return graphQLRefusal(nil, "EXCESSIVE_PAGINATION", "first must be from 1 to 100")
		}
	}
	v := body.Variables
	switch name {
	case "Repositories":
		return s.queryRepositories(v, first)
	case "NewestRuns":
		return s.queryNewestRuns(v, first)
	case "Folder":
		return s.queryRepository(v, func(repo *Repo) object { return repo.folder(v.Folder) })
	case "History":
		return s.queryRepository(v, func(repo *Repo) object { return repo.history(v.Head, v.Path, first) })
	}
	return graphQLRefusal(nil, "", "the simulator knows no query "+name)
}

func graphQLRefusal(data object, kind, message string) reply {
	return ok(object{"data": data, "errors": []object{{"type": kind, "message": message}}})
}

func graphQLData(key string, value any) reply { return ok(object{"data": object{key: value}}) }

func (s *Server) queryRepositories(v variables, first int) reply {
	var nodes []object
	for _, key := range slices.Sorted(maps.Keys(s.repos)) {
		if owner, name, _ := strings.Cut(s.repos[key].name, "/"); strings.EqualFold(owner, v.Owner) {
			nodes = append(nodes, object{"name": name})
		}
	}
	if nodes == nil {
		return graphQLData("repositoryOwner", nil)
	}
	from, _ := strconv.Atoi(v.After)
	to := min(from+first, len(nodes))
	return graphQLData("repositoryOwner", object{"repositories": object{
		"nodes": nodes[from:to], "pageInfo": object{"hasNextPage": to < len(nodes), "endCursor": strconv.Itoa(to)},
	}})
}

func (s *Server) queryRepository(v variables, show func(*Repo) object) reply {
	name := v.Owner + "/" + v.Name
	null := object{"repository": nil}
	repo := s.repo(name)
	if repo == nil {
		return graphQLRefusal(null, "NOT_FOUND", fmt.Sprintf("Could not resolve to a Repository with the name '%s'.", name))
	}
	if repo.opts.Forbidden || s.denied[ContentsRead] {
		return graphQLRefusal(null, "FORBIDDEN", notAccessible)
	}
	return graphQLData("repository", show(repo))
}

func (r *Repo) folder(expression string) object {
	o := object{
		"nameWithOwner": r.name, "url": r.url(), "isPrivate": !r.opts.Public, "isArchived": r.opts.Archived,
		"pushedAt": stamp(r.pushed), "defaultBranchRef": nil, "object": nil,
	}
	ref, dir, _ := strings.Cut(expression, ":")
	c := r.resolve(ref)
	if c == nil {
		return o
	}
	o["defaultBranchRef"] = object{"name": r.opts.DefaultBranch, "target": object{"oid": r.head().sha}}
	entries := map[string]object{}
	for path, text := range c.files {
		rest, inside := strings.CutPrefix(path, dir+"/")
		if name, _, deeper := strings.Cut(rest, "/"); inside && deeper {
			entries[name] = object{"name": name, "type": "tree", "oid": blobSHA(name), "object": object{}}
		} else if inside {
			entries[name] = object{"name": name, "type": "blob", "oid": blobSHA(text), "object": blob(text)}
		}
	}
	if len(entries) > 0 {
		o["object"] = object{"entries": slices.Collect(maps.Values(entries))}
	}
	return o
}

// blob has no text unless it is UTF-8. GitHub does not say where it cuts a text short.
func blob(text string) object {
	o := object{"byteSize": len(text), "text": nil}
	if utf8.ValidString(text) {
		o["text"] = text[:min(len(text), 512<<10)]
	}
	return o
}

func (r *Repo) history(ref, path string, first int) object {
	nodes := []object{}
	for c := r.resolve(ref); c != nil && len(nodes) < first; c = c.parent {
		text, has := c.files[path]
		if (c.parent == nil && !has) || (c.parent != nil && c.parent.files[path] == text) {
			continue
		}
		pulls := []object{}
		if !c.merged.IsZero() {
			pulls = append(pulls, object{"mergedAt": stamp(c.merged)})
		}
		node := object{"committedDate": stamp(c.date), "associatedPullRequests": object{"nodes": pulls}, "file": nil}
		if has {
			node["file"] = object{"object": blob(text)}
		}
		nodes = append(nodes, node)
	}
	return object{"object": object{"history": object{"nodes": nodes}}}
}

func (s *Server) queryNewestRuns(v variables, first int) reply {
	if len(v.IDs) > 100 {
		return graphQLRefusal(nil, "ARGUMENT_LIMIT", "You may not provide more than 100 node ids")
	}
	if s.denied[ActionsRead] || s.denied[ChecksRead] {
		return graphQLRefusal(nil, "FORBIDDEN", notAccessible)
	}
	nodes := make([]object, len(v.IDs))
	for _, repo := range s.repos {
		for _, w := range repo.workflows {
			if i := slices.Index(v.IDs, w.nodeID()); i >= 0 {
				nodes[i] = runConnection(repo.newestRuns(func(run *Run) bool { return run.workflowID == w.id }), first)
			}
		}
	}
	return graphQLData("nodes", nodes)
}

func runConnection(runs []*Run, first int) object {
	nodes := []object{}
	for _, run := range runs[:min(first, len(runs))] {
		status, conclusion, updated := run.progress()
		nodes = append(nodes, object{
			"databaseId": run.ID, "event": run.Event, "url": run.url, "createdAt": stamp(run.Created), "updatedAt": stamp(updated),
			"checkSuite": object{"status": strings.ToUpper(status), "conclusion": strings.ToUpper(conclusion)},
		})
	}
	return object{"runs": object{"nodes": nodes, "pageInfo": object{"hasNextPage": len(runs) > first}}}
}
