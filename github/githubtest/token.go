package githubtest

import (
	"crypto/rand"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

type tokenKind string

const (
	installationToken tokenKind = "installation"
	registrationToken tokenKind = "registration"
	adminToken        tokenKind = "admin"
	queueToken        tokenKind = "queue"
	runtimeToken      tokenKind = "runtime"
)

// claims are all that the server knows of a token it issued, so it stores none.
type claims struct {
	jwt.RegisteredClaims
	Kind    tokenKind `json:"kind"`
	Epoch   int       `json:"epoch"`
	Scope   string    `json:"scope,omitempty"`
	Set     int64     `json:"set,omitempty"`
	Session string    `json:"session,omitempty"`
	Grant   Grant     `json:"grant,omitzero"`
	// Permissions are an installation token's.
	Permissions map[string]string `json:"permissions,omitempty"`

	// The rest are a runtime token's, whose Scope is its repository. Clients read ac and scp.
	Access      string `json:"ac,omitempty"` // a list of refAccess, in JSON
	Services    string `json:"scp,omitempty"`
	Run         int64  `json:"run,omitempty"` // also the id of its job, if it has one
	EndsWithJob bool   `json:"ends_with_job,omitempty"`
}

func (s *Server) sign(c claims, ttl time.Duration) string {
	c.ID = rand.Text()
	c.Epoch = s.epochs[c.Kind]
	c.ExpiresAt = jwt.NewNumericDate(time.Now().Add(ttl))
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, c).SignedString(s.secret)
	if err != nil {
		panic(err) // HS256 takes any bytes as its key
	}
	return token
}

// verify returns the claims of an unexpired token that s signed, and otherwise none.
func (s *Server) verify(token string) claims {
	var c claims
	key := func(*jwt.Token) (any, error) { return s.secret, nil }
	if _, err := jwt.ParseWithClaims(token, &c, key, jwt.WithValidMethods([]string{"HS256"})); err != nil {
		return claims{}
	}
	return c
}

func (s *Server) valid(c claims, kind tokenKind) bool {
	return c.Kind == kind && c.Epoch == s.epochs[kind]
}

// ExpireAdminTokens has every admin token issued so far refused with 401,
// ahead of the expiry that it states.
func (s *Server) ExpireAdminTokens() { s.expire(adminToken) }

// ExpireQueueTokens does the same to queue tokens, those of open polls included.
func (s *Server) ExpireQueueTokens() { s.expire(queueToken) }

func (s *Server) expire(kind tokenKind) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.epochs[kind]++
	for _, set := range s.sets {
		set.mail.wake()
	}
}
