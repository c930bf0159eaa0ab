package resttest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Pull is a pull request into the default branch.
type Pull struct {
	// Number is set by the server.
	Number              int
	Title, Body, Branch string
	// Fork is the repository that has the branch. Empty means this one.
	Fork string
	// Author is [Login] if empty, and Created now if zero.
	Author  string
	Created time.Time
	Closed  bool
	Merged  time.Time
	// Reviewers and Teams are asked to review, and Reviewed have done so.
	Reviewers, Teams, Reviewed []string
}

// AddPull adds a pull request and returns its number.
func (r *Repo) AddPull(p Pull) int {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	return r.addPull(p).Number
}

func (r *Repo) addPull(p Pull) *Pull {
	p.Number = r.nextNumber()
	p.Author = cmp.Or(p.Author, Login)
	p.Created = cmp.Or(p.Created, time.Now())
	r.pulls = append(r.pulls, &p)
	return &p
}

// Pulls returns the pull requests, oldest first.
func (r *Repo) Pulls() []Pull {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	return copies(r.pulls)
}

// ClosePull closes a pull request and leaves its branch.
func (r *Repo) ClosePull(number int) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	r.pull(number).Closed = true
}

// Review has a login review a pull request, which ends the request that it should.
func (r *Repo) Review(number int, login string) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	p := r.pull(number)
	p.Reviewed = append(p.Reviewed, login)
	p.Reviewers = slices.DeleteFunc(slices.Clone(p.Reviewers), func(s string) bool { return s == login })
}

// Merge squashes an open pull request into the default branch, and leaves its
// branch. It fails if the default branch has changed one of the same files.
func (r *Repo) Merge(number int) error {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	p := r.pull(number)
	if p == nil || p.Closed || r.branches[p.Branch] == nil {
		return fmt.Errorf("%s has no open pull request %d", r.name, number)
	}
	tip := r.branches[p.Branch]
	fork, _ := forkPoint(r.head(), tip)
	files := maps.Clone(r.head().files)
	for _, path := range changedPaths(fork, tip) {
		if files[path] != fork.files[path] {
			return fmt.Errorf("pull request %d has a conflict in %s", number, path)
		}
		text, kept := tip.files[path]
		files[path] = text
		if !kept {
			delete(files, path)
		}
	}
	next := r.newCommit(r.head(), p.Title, files, time.Now())
	next.merged = next.date
	p.Merged = next.date
	p.Closed = true
	r.setBranch(r.opts.DefaultBranch, next, next.date)
	return nil
}

func (r *Repo) pull(number int) *Pull {
	for _, p := range r.pulls {
		if p.Number == number {
			return p
		}
	}
	return nil
}

func (r *Repo) pullJSON(p *Pull) object {
	head := object{"ref": p.Branch, "repo": object{"full_name": cmp.Or(p.Fork, r.name)}}
	if tip := r.branches[p.Branch]; tip != nil {
		head["sha"] = tip.sha
	}
	return object{
		"number": p.Number, "title": p.Title, "body": p.Body, "state": stateOf(p.Closed), "user": object{"login": p.Author},
		"html_url": fmt.Sprint(r.url(), "/pull/", p.Number), "created_at": stamp(p.Created), "merged_at": stamp(p.Merged),
		"head": head, "base": object{"ref": r.opts.DefaultBranch, "repo": object{"full_name": r.name}},
		"requested_reviewers": keyed("login", p.Reviewers), "requested_teams": keyed("slug", p.Teams),
	}
}

func (s *Server) pullRoutes() []route {
	const one = repoPath + "/pulls/{number}"
	return []route{
		{"GET " + repoPath + "/pulls", PullsRead, listPulls},
		{"POST " + repoPath + "/pulls", PullsWrite, createPull},
		{"GET " + one + "/files", PullsRead, withPull(listPullFiles)},
		{"POST " + one + "/requested_reviewers", PullsWrite, withPull(requestReviewers)},
		{"GET " + one + "/reviews", PullsRead, withPull(func(r *request, p *Pull) reply {
			return paged(r, "", p.Reviewed, func(login string) object { return object{"user": object{"login": login}} })
		})},
	}
}

func withPull(handle func(*request, *Pull) reply) func(*request) reply {
	return func(r *request) reply {
		number, _ := strconv.Atoi(r.PathValue("number"))
		if p := r.repo.pull(number); p != nil {
			return handle(r, p)
		}
		return notFound()
	}
}

// listPulls lists the newest first. Like GitHub, it ignores a head that names no owner.
func listPulls(r *request) reply {
	owner, branch, byHead := strings.Cut(r.URL.Query().Get("head"), ":")
	pulls := slices.DeleteFunc(slices.Clone(r.repo.pulls), func(p *Pull) bool {
		return !r.wantsState(p.Closed) || (byHead && (p.Branch != branch || !strings.HasPrefix(cmp.Or(p.Fork, r.repo.name), owner+"/")))
	})
	slices.SortFunc(pulls, func(a, b *Pull) int { return cmp.Or(b.Created.Compare(a.Created), b.Number-a.Number) })
	return paged(r, "", pulls, r.repo.pullJSON)
}

func createPull(r *request) reply {
	var body struct{ Title, Body, Head, Base string }
	if !r.decode(&body) || !fits(body.Title, body.Body) || body.Base != r.repo.opts.DefaultBranch || r.repo.branches[body.Head] == nil {
		return unprocessable("Validation Failed")
	}
	if slices.ContainsFunc(r.repo.pulls, func(p *Pull) bool { return !p.Closed && p.Fork == "" && p.Branch == body.Head }) {
		return unprocessable("A pull request already exists for " + body.Head)
	}
	if _, ahead := forkPoint(r.repo.head(), r.repo.branches[body.Head]); ahead == 0 {
		return unprocessable("No commits between " + body.Base + " and " + body.Head)
	}
	return created(r.repo.pullJSON(r.repo.addPull(Pull{Title: body.Title, Body: body.Body, Branch: body.Head})))
}

func listPullFiles(r *request, p *Pull) reply {
	var paths []string
	if tip := r.repo.branches[p.Branch]; tip != nil {
		fork, _ := forkPoint(r.repo.head(), tip)
		paths = changedPaths(fork, tip)
	}
	return paged(r, "", paths, func(path string) object { return object{"filename": path} })
}

func requestReviewers(r *request, p *Pull) reply {
	var body struct {
		Reviewers []string
		Teams     []string `json:"team_reviewers"`
	}
	switch {
	case !r.decode(&body) || strings.ContainsAny(strings.Join(slices.Concat(body.Reviewers, body.Teams), ""), "@/"):
		return unprocessable("Reviews may only be requested from collaborators.")
	case slices.Contains(body.Reviewers, p.Author):
		return unprocessable("Review cannot be requested from pull request author.")
	}
	p.Reviewers = slices.Concat(p.Reviewers, body.Reviewers)
	p.Teams = slices.Concat(p.Teams, body.Teams)
	return created(r.repo.pullJSON(p))
}
