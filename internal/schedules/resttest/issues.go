package resttest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"
)

// nextNumber counts issues and pull requests together, as GitHub does.
func (r *Repo) nextNumber() int { return len(r.issues) + len(r.pulls) + 1 }

// An Issue is an issue.
type Issue struct {
	// Number is set by the server.
	Number      int
	Title, Body string
	// Author is [Login] if empty.
	Author string
	Labels []string
	Closed bool
}

// AddIssue adds an issue and returns its number.
func (r *Repo) AddIssue(i Issue) int {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	return r.addIssue(i).Number
}

func (r *Repo) addIssue(i Issue) *Issue {
	i.Number = r.nextNumber()
	i.Author = cmp.Or(i.Author, Login)
	r.issues = append(r.issues, &i)
	return &i
}

// Issues returns the issues, oldest first.
func (r *Repo) Issues() []Issue {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	return copies(r.issues)
}

func (r *Repo) issueJSON(i *Issue) object {
	o := object{
		"number": i.Number, "title": i.Title, "body": i.Body, "state": stateOf(i.Closed), "user": object{"login": i.Author},
		"labels": keyed("name", i.Labels), "html_url": fmt.Sprint(r.url(), "/issues/", i.Number),
	}
	if r.pull(i.Number) != nil {
		o["pull_request"] = object{}
	}
	return o
}

func (s *Server) issueRoutes() []route {
	return []route{
		{"GET " + repoPath + "/issues", IssuesRead, listIssues},
		{"POST " + repoPath + "/issues", IssuesWrite, createIssue},
		{"PATCH " + repoPath + "/issues/{number}", IssuesWrite, updateIssue},
	}
}

// listIssues lists the newest first, and pull requests among them as GitHub does.
func listIssues(r *request) reply {
	q := r.URL.Query()
	issues := slices.Clone(r.repo.issues)
	for _, p := range r.repo.pulls {
		issues = append(issues, &Issue{Number: p.Number, Title: p.Title, Body: p.Body, Author: p.Author, Closed: p.Closed})
	}
	issues = slices.DeleteFunc(issues, func(i *Issue) bool {
		return !r.wantsState(i.Closed) || (q.Has("creator") && q.Get("creator") != i.Author) ||
			(q.Has("labels") && !slices.Contains(i.Labels, q.Get("labels")))
	})
	slices.SortFunc(issues, func(a, b *Issue) int { return b.Number - a.Number })
	return paged(r, "", issues, r.repo.issueJSON)
}

func createIssue(r *request) reply {
	var body struct {
		Title, Body string
		Labels      []string
	}
	if !r.decode(&body) || !fits(body.Title, body.Body) {
		return unprocessable("Validation Failed")
	}
	return created(r.repo.issueJSON(r.repo.addIssue(Issue{Title: body.Title, Body: body.Body, Labels: body.Labels})))
}

func updateIssue(r *request) reply {
	for _, i := range r.repo.issues {
		if strconv.Itoa(i.Number) != r.PathValue("number") {
			continue
		}
		body := struct{ Title, Body, State string }{i.Title, i.Body, stateOf(i.Closed)}
		if !r.decode(&body) || !fits(body.Title, body.Body) {
			return unprocessable("Validation Failed")
		}
		i.Title = body.Title
		i.Body = body.Body
		i.Closed = body.State == "closed"
		return ok(r.repo.issueJSON(i))
	}
	return notFound()
}

// fits reports whether GitHub takes a title and a body.
func fits(title, body string) bool {
	return title != "" && utf8.RuneCountInString(title) <= 256 && utf8.RuneCountInString(body) <= 65536
}

func stateOf(closed bool) string {
	if closed {
		return "closed"
	}
	return "open"
}

func (r *request) wantsState(closed bool) bool {
	state := cmp.Or(r.URL.Query().Get("state"), "open")
	return state == "all" || state == stateOf(closed)
}

// keyed makes an object of each value.
func keyed(key string, values []string) []object {
	objects := []object{}
	for _, value := range values {
		objects = append(objects, object{key: value})
	}
	return objects
}

func copies[T any](items []*T) []T {
	var all []T
	for _, item := range items {
		all = append(all, *item)
	}
	return all
}
