package githubtest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

const (
	defaultRef = "refs/heads/" + defaultBranch
	// runtimeTokenTTL is a job's default timeout, and ten minutes more.
	runtimeTokenTTL = 6*time.Hour + 10*time.Minute
)

// A RuntimeGrant says which cache entries a runtime token can use. It reads
// those of Ref, of BaseRef and of the default branch, in that order, and writes to Ref.
type RuntimeGrant struct {
	// Repository is OWNER/NAME.
	Repository string
	// Ref is a full name, such as "refs/pull/7/merge". Empty means "refs/heads/main".
	Ref string
	// BaseRef is the full name of a pull request's base. Empty means none.
	BaseRef string
	// ReadOnly refuses to save a cache entry. Artifacts can still be uploaded.
	ReadOnly bool
}

// RuntimeToken returns an ACTIONS_RUNTIME_TOKEN that belongs to no job. It has a
// workflow run of its own, and lasts for six hours and ten minutes.
func (s *Server) RuntimeToken(g RuntimeGrant) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sign(g.claims(s.nextID()), runtimeTokenTTL)
}

// jobToken returns a runtime token that is refused once the job has ended.
func (s *Server) jobToken(j *Job) string {
	grant := RuntimeGrant{Repository: j.spec.Repository, Ref: j.spec.Ref, BaseRef: j.spec.BaseRef, ReadOnly: j.spec.ReadOnlyCache}
	c := grant.claims(j.id)
	c.EndsWithJob = true
	s.jobsWithToken[j.id] = true
	return s.sign(c, runtimeTokenTTL)
}

// A refAccess is an element of a runtime token's ac claim.
type refAccess struct {
	Scope      string // a ref
	Permission int
}

const (
	mayRead  = 1
	mayWrite = 2
)

func (g RuntimeGrant) claims(run int64) claims {
	own := refAccess{Scope: cmp.Or(g.Ref, defaultRef), Permission: mayRead | mayWrite}
	if g.ReadOnly {
		own.Permission = mayRead
	}
	refs := []refAccess{own}
	for _, ref := range []string{g.BaseRef, defaultRef} {
		listed := slices.ContainsFunc(refs, func(a refAccess) bool { return a.Scope == ref })
		if ref != "" && !listed {
			refs = append(refs, refAccess{Scope: ref, Permission: mayRead})
		}
	}
	return claims{
		RegisteredClaims: jwt.RegisteredClaims{NotBefore: jwt.NewNumericDate(time.Now())},
		Kind:             runtimeToken,
		Scope:            strings.ToLower(g.Repository),
		Run:              run,
		Access:           string(encode(refs)),
		Services:         "Actions.Results:" + uuid(run) + ":" + uuid(run),
	}
}

// refs returns the refs at which a runtime token has a permission, in the order of a lookup.
func (c claims) refs(permission int) []string {
	var all []refAccess
	_ = json.Unmarshal([]byte(c.Access), &all) // the server signed it
	var refs []string
	for _, access := range all {
		if access.Permission&permission != 0 {
			refs = append(refs, access.Scope)
		}
	}
	return refs
}

// inRun admits a call with a good runtime token.
func inRun(h handler) handler {
	return func(s *Server, r *request) reply {
		jobEnded := r.claims.EndsWithJob && !s.jobsWithToken[r.claims.Run]
		if !r.hasScheme("Bearer") || !s.valid(r.claims, runtimeToken) || jobEnded {
			return twirpError(http.StatusUnauthorized, "unauthenticated", "the runtime token is missing, not valid or expired")
		}
		return h(s, r)
	}
}
