// Package github connects PitCrew to GitHub's runner scale sets.
//
// A [Scope] is a repository, organization or enterprise, with a credential for
// it: a token or an [App]. Most programs only call [NewScope], and hand the
// result to a manager's pools. Pools that share a scope share its sign-in and
// its rate limit.
//
// A [Listener] serves one scale set there. It tells GitHub how many jobs the set
// may hold, sends a [Report] whenever those change, and registers the single-use
// runners that take them. Every call goes out from this host, so nothing need be reachable from GitHub.
//
// Package githubtest simulates the other end: put its client in [Options].
package github
