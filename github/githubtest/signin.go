package githubtest

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

// A Grant is what a credential may do. The zero value allows everything.
type Grant struct {
	// Scopes are all that it can see, an organization's repositories
	// included. Any other answers 404. Empty means every scope.
	Scopes []string
	// ReadOnly withholds the permission to manage runners, which answers 403.
	ReadOnly bool
	// NoContents withholds the permission to read files, which answers 403.
	NoContents bool
}

func (g Grant) sees(scope string) bool {
	return len(g.Scopes) == 0 || slices.ContainsFunc(g.Scopes, func(outer string) bool { return covers(outer, scope) })
}

// An App is a GitHub App. Its JWTs may name it by ID or by ClientID.
type App struct {
	ID        int64
	ClientID  string
	PublicKey *rsa.PublicKey
	// Installations holds what each installation may do, by its id. None may
	// manage an enterprise's runners.
	Installations map[int64]Grant
	// Permissions are those of its manifest, such as "administration": "write". They
	// decide whose runners it may manage. Nil leaves that to each installation's Grant.
	Permissions map[string]string
	// Slug and Owner are set for an App that was created from a manifest.
	Slug, Owner string
}

// AddToken returns a new personal access token.
func (s *Server) AddToken(g Grant) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	token := "ghp_" + rand.Text()
	s.grants[token] = g
	return token
}

// RevokeToken has a personal access token refused from now on. The admin
// tokens got with it last until they expire.
func (s *Server) RevokeToken(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.grants, token)
}

// AddApp lets an App sign in.
func (s *Server) AddApp(app App) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.apps = append(s.apps, app)
}

// RotateAppKey revokes the key of the App with that client id, and gives it
// another. The installation tokens got with the old one last until they expire.
func (s *Server) RotateAppKey(clientID string, key *rsa.PublicKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range s.apps {
		if s.apps[i].ClientID == clientID {
			s.apps[i].PublicKey = key
		}
	}
}

func badCredentials() reply { return restError(http.StatusUnauthorized, "Bad credentials") }
func restNotFound() reply   { return restError(http.StatusNotFound, "Not Found") }

func notAccessible(r *request) reply {
	if r.claims.Kind == installationToken {
		return restError(http.StatusForbidden, "Resource not accessible by integration")
	}
	return restError(http.StatusForbidden, "Resource not accessible by personal access token")
}

// isUser reports whether a scope's name is that of a personal account.
func (s *Server) isUser(name string) bool {
	return slices.ContainsFunc(s.opts.Users, func(user string) bool { return strings.EqualFold(user, name) })
}

func (s *Server) grantOf(r *request) (Grant, bool) {
	if !r.hasScheme("Bearer") && !r.hasScheme("token") {
		return Grant{}, false
	}
	if s.valid(r.claims, installationToken) {
		return r.claims.Grant, true
	}
	g, ok := s.grants[r.credential()]
	return g, ok
}

// appOf returns the App that signed the request's JWT.
func (s *Server) appOf(r *request) (App, error) {
	var app App
	c := jwt.MapClaims{}
	key := func(*jwt.Token) (any, error) {
		issuer := strings.Trim(string(encode(c["iss"])), `"`) // a string or a number
		for _, app = range s.apps {
			if app.PublicKey != nil && issuer != "" && (issuer == app.ClientID || issuer == strconv.FormatInt(app.ID, 10)) {
				return app.PublicKey, nil
			}
		}
		return nil, errors.New("no App is its issuer")
	}
	if _, err := jwt.ParseWithClaims(r.credential(), c, key, jwt.WithValidMethods([]string{"RS256"})); err != nil {
		return App{}, err
	}
	now := time.Now().Unix()
	switch {
	case !r.hasScheme("Bearer"):
		return App{}, errors.New("it must be sent as Bearer")
	case !c.VerifyIssuedAt(now, true) || !c.VerifyExpiresAt(now, true):
		return App{}, errors.New("it needs iat and exp")
	case c.VerifyExpiresAt(now+10*60+1, true):
		return App{}, errors.New("exp is too far in the future")
	}
	return app, nil
}

func badJWT(err error) reply {
	return restError(http.StatusUnauthorized, "A JSON web token could not be decoded: "+err.Error())
}

func (s *Server) findInstallation(r *request) reply {
	app, err := s.appOf(r)
	if err != nil {
		return badJWT(err)
	}
	name := r.scopeName()
	var found []int64
	for id, grant := range app.Installations {
		// An installation on a few repositories still belongs to their owner.
		if grant.sees(name) || slices.ContainsFunc(grant.Scopes, func(inner string) bool { return covers(name, inner) }) {
			found = append(found, id)
		}
	}
	if len(found) == 0 || s.repositories[name] == Missing || s.isUser(name) != (r.params["user"] != "") {
		return restNotFound()
	}
	return jsonReply(http.StatusOK, object{"id": slices.Min(found), "app_id": app.ID, "account": object{"login": r.params["owner"] + r.params["user"]}})
}

func (s *Server) issueInstallationToken(r *request) reply {
	app, err := s.appOf(r)
	if err != nil {
		return badJWT(err)
	}
	grant, ok := app.Installations[r.id("installation")]
	if !ok {
		return restNotFound()
	}
	permissions := map[string]string{"metadata": "read"}
	if !grant.ReadOnly {
		permissions["administration"], permissions["organization_self_hosted_runners"] = "write", "write"
	}
	if !grant.NoContents {
		permissions["contents"] = "read"
	}
	if app.Permissions != nil {
		permissions = app.Permissions
	}
	token := s.hourToken(claims{Kind: installationToken, Grant: grant, Permissions: permissions})
	token["permissions"] = permissions
	return jsonReply(http.StatusCreated, token)
}

func (s *Server) issueRegistrationToken(_ *request, sc *scope) reply {
	return jsonReply(http.StatusCreated, s.hourToken(claims{Kind: registrationToken, Scope: sc.name}))
}

func (s *Server) hourToken(c claims) object {
	expiry := time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
	return object{"token": s.sign(c, time.Hour), "expires_at": expiry}
}

func (s *Server) signIn(r *request) reply {
	if !r.hasScheme("RemoteAuth") || !s.valid(r.claims, registrationToken) {
		return badCredentials()
	}
	var in struct {
		URL   string `json:"url"`
		Event string `json:"runner_event"`
	}
	if json.Unmarshal(r.body, &in) != nil || in.Event != "register" {
		return restError(http.StatusUnprocessableEntity, "Invalid request: it needs url and runner_event")
	}
	if web, err := url.Parse(in.URL); err != nil || !strings.EqualFold(web.Path, "/"+r.claims.Scope) {
		return restNotFound()
	}
	service := r.origin + brokerService
	if s.opts.Acquire {
		service = r.origin + pipelinesService + "/?" + pipelinesQuery
	}
	token := s.sign(claims{Kind: adminToken, Scope: r.claims.Scope}, s.opts.AdminTokenTTL)
	return jsonReply(http.StatusOK, object{"url": service, "token": token}).withBOM()
}
