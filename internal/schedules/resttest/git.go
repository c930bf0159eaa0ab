package resttest

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Branches returns the names of the branches, sorted.
func (r *Repo) Branches() []string {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	return slices.Sorted(maps.Keys(r.branches))
}

// Message returns the message of a branch's latest commit.
func (r *Repo) Message(branch string) string {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	return r.resolve(branch).message
}

func (s *Server) gitRoutes() []route {
	return []route{
		{"POST " + repoPath + "/git/refs", ContentsWrite, createRef},
		{"PUT " + repoPath + "/contents/{path...}", ContentsWrite, s.writeFile},
		{"DELETE " + repoPath + "/contents/{path...}", ContentsWrite, s.writeFile},
		{"GET " + repoPath + "/compare/{range...}", ContentsRead, compare},
	}
}

func createRef(r *request) reply {
	var body struct{ Ref, SHA string }
	r.decode(&body)
	branch, isBranch := strings.CutPrefix(body.Ref, "refs/heads/")
	switch {
	case r.repo.head() == nil:
		return refuse(http.StatusConflict, "Git Repository is empty.")
	case !isBranch || strings.ContainsAny(branch, " ~^:?*[\\\n") || strings.Contains(branch, "..") || strings.HasSuffix(branch, ".lock"):
		return unprocessable(body.Ref + " is not a valid ref name.")
	case r.repo.commits[body.SHA] == nil:
		return unprocessable("Object does not exist")
	case r.repo.branches[branch] != nil:
		return unprocessable("Reference already exists")
	}
	r.repo.setBranch(branch, r.repo.commits[body.SHA], time.Now())
	return created(object{"ref": body.Ref, "object": object{"sha": body.SHA}})
}

// writeFile commits or deletes one file. With no branch named, it does so on the default branch.
func (s *Server) writeFile(r *request) reply {
	var body struct {
		Message, SHA, Branch string
		Content              []byte
	}
	if !r.decode(&body) || body.Message == "" {
		return unprocessable(`Invalid request. "message" wasn't supplied.`)
	}
	path := r.PathValue("path")
	branch := cmp.Or(body.Branch, r.repo.opts.DefaultBranch)
	parent := r.repo.branches[branch]
	if parent == nil || (strings.HasPrefix(path, Dir) && s.denied[WorkflowsWrite]) {
		return notFound()
	}
	old, exists := parent.files[path]
	switch {
	case !exists && r.Method == http.MethodDelete:
		return notFound()
	case exists && body.SHA == "":
		return unprocessable(`Invalid request. "sha" wasn't supplied.`)
	case exists && body.SHA != blobSHA(old):
		return refuse(http.StatusConflict, path+" does not match "+body.SHA)
	}
	files := maps.Clone(parent.files)
	files[path] = string(body.Content)
	if r.Method == http.MethodDelete {
		delete(files, path)
	}
	next := r.repo.newCommit(parent, body.Message, files, time.Now())
	r.repo.setBranch(branch, next, next.date)
	if !exists {
		return created(object{"commit": object{"sha": next.sha}})
	}
	return ok(object{"commit": object{"sha": next.sha}})
}

func compare(r *request) reply {
	from, to, _ := strings.Cut(r.PathValue("range"), "...")
	base := r.repo.resolve(from)
	head := r.repo.resolve(to)
	if base == nil || head == nil {
		return notFound()
	}
	fork, ahead := forkPoint(base, head)
	files := []object{}
	for _, path := range changedPaths(fork, head) {
		files = append(files, object{"filename": path})
	}
	return ok(object{"ahead_by": ahead, "files": files})
}

// forkPoint returns the newest commit that both have, and how many head has after it.
func forkPoint(base, head *commit) (fork *commit, ahead int) {
	inBase := map[*commit]bool{}
	for c := base; c != nil; c = c.parent {
		inBase[c] = true
	}
	for fork = head; fork.parent != nil && !inBase[fork]; fork = fork.parent {
		ahead++
	}
	return fork, ahead
}

func changedPaths(from, to *commit) []string {
	all := maps.Clone(from.files)
	maps.Copy(all, to.files)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(path string) bool {
		before, had := from.files[path]
		after, has := to.files[path]
		return had == has && before == after
	})
}
