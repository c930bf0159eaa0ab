package resttest

import (
	"cmp"
	"crypto/sha1"
	"fmt"
	"maps"
	"strings"
	"time"
)

// RepoOptions say how a repository differs from a private one whose default branch is main.
type RepoOptions struct {
	DefaultBranch    string
	Public, Archived bool
	// Forbidden lets the token see its name and nothing else.
	Forbidden bool
}

// A Repo is a repository.
type Repo struct {
	server    *Server
	name      string // OWNER/NAME
	opts      RepoOptions
	commits   map[string]*commit // by hash
	branches  map[string]*commit
	pushed    time.Time
	workflows []*listedWorkflow
	runs      []*Run // in the order of their ids
	issues    []*Issue
	pulls     []*Pull
}

type commit struct {
	sha          string
	parent       *commit
	message      string
	files        map[string]string // the whole tree, by path
	date, merged time.Time
}

// AddRepo adds an empty repository, named OWNER/NAME.
func (s *Server) AddRepo(name string, o RepoOptions) *Repo {
	s.mu.Lock()
	defer s.mu.Unlock()
	o.DefaultBranch = cmp.Or(o.DefaultBranch, "main")
	r := &Repo{server: s, name: name, opts: o, commits: map[string]*commit{}, branches: map[string]*commit{}}
	s.repos[strings.ToLower(name)] = r
	return r
}

// A Commit is a change that a test pushes.
type Commit struct {
	// Branch is made from the default branch if it is new. Empty means the default branch.
	Branch string
	// Files has new texts by path, and Remove the paths to remove.
	Files  map[string]string
	Remove []string
	// At is when it was pushed. Zero means now.
	At time.Time
	// Written is its date, if it was made earlier and a pull request merged it at At.
	Written time.Time
}

// Push adds a commit.
func (r *Repo) Push(c Commit) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	branch := cmp.Or(c.Branch, r.opts.DefaultBranch)
	at := cmp.Or(c.At, time.Now())
	parent := cmp.Or(r.branches[branch], r.head())
	files := map[string]string{}
	if parent != nil {
		maps.Copy(files, parent.files)
	}
	maps.Copy(files, c.Files)
	for _, path := range c.Remove {
		delete(files, path)
	}
	next := r.newCommit(parent, "Change files", files, cmp.Or(c.Written, at))
	if !c.Written.IsZero() {
		next.merged = at
	}
	r.setBranch(branch, next, at)
}

// File returns a file's text on a branch. An empty branch is the default one.
func (r *Repo) File(branch, path string) (text string, found bool) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	if c := r.resolve(branch); c != nil {
		text, found = c.files[path]
	}
	return text, found
}

// newCommit stores a commit, which no branch has yet.
func (r *Repo) newCommit(parent *commit, message string, files map[string]string, date time.Time) *commit {
	c := &commit{sha: blobSHA(fmt.Sprint("commit ", r.server.newID())), parent: parent, message: message, files: files, date: date}
	r.commits[c.sha] = c
	return c
}

// setBranch makes or moves a branch, as a push does.
func (r *Repo) setBranch(branch string, c *commit, at time.Time) {
	before := r.head()
	r.branches[branch] = c
	r.pushed = at
	r.syncWorkflows(c, before, at)
}

// head is nil while the repository is empty.
func (r *Repo) head() *commit { return r.branches[r.opts.DefaultBranch] }

// resolve returns the commit that a branch or hash names, or nil. Empty means the head.
func (r *Repo) resolve(ref string) *commit {
	if ref == "" || ref == "HEAD" {
		return r.head()
	}
	return cmp.Or(r.branches[strings.TrimPrefix(ref, "refs/heads/")], r.commits[ref])
}

func (r *Repo) url() string { return URL + "/" + r.name }

func blobSHA(text string) string {
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(text), text)))
}
