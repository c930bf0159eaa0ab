package resttest

import (
	"net/http"
	"slices"
	"strings"
)

// A Permission is one of a fine-grained token's.
type Permission string

// The permissions that routes need.
const (
	ActionsRead    Permission = "actions=read"
	ActionsWrite   Permission = "actions=write"
	ChecksRead     Permission = "checks=read"
	ContentsRead   Permission = "contents=read"
	ContentsWrite  Permission = "contents=write"
	WorkflowsWrite Permission = "workflows=write"
	PullsRead      Permission = "pull_requests=read"
	PullsWrite     Permission = "pull_requests=write"
	IssuesRead     Permission = "issues=read"
	IssuesWrite    Permission = "issues=write"
)

const (
	repoPath       = "/repos/{owner}/{repo}"
	graphQLPattern = "POST /graphql"
)

// A route is an endpoint. If its pattern has repoPath, its handler is called
// only if the repository exists, and the token has the permission.
type route struct {
	pattern string // as for http.ServeMux
	need    Permission
	handle  func(*request) reply
}

func (rt route) writes() bool {
	return !strings.HasPrefix(rt.pattern, http.MethodGet) && rt.pattern != graphQLPattern
}

// routes is the table of every endpoint. Each file that has some adds a line.
func (s *Server) routes() []route {
	return slices.Concat(
		[]route{
			{graphQLPattern, "", s.graphQL},
			{"GET /user", "", s.user},
		},
		s.contentRoutes(),
		s.workflowRoutes(),
		s.runRoutes(),
		s.gitRoutes(),
		s.pullRoutes(),
		s.issueRoutes(),
	)
}

func (s *Server) user(*request) reply {
	if s.opts.AppToken {
		return refuse(http.StatusForbidden, "Resource not accessible by integration")
	}
	return ok(object{"login": Login})
}
