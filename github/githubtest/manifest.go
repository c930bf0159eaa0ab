package githubtest

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	maxAppName      = 34
	manifestCodeTTL = time.Hour
)

// An appManifest is what a form posts to create an App.
type appManifest struct {
	Name        string
	URL         string
	RedirectURL string                `json:"redirect_url"`
	Hook        *struct{ URL string } `json:"hook_attributes"`
	Events      []string              `json:"default_events"`
	Permissions map[string]string     `json:"default_permissions"`
}

// A manifestCode can be traded once for the key of the App at an index of Server.apps.
type manifestCode struct {
	app     int
	expires time.Time
}

// Apps returns the Apps that were added or created, oldest first.
func (s *Server) Apps() []App {
	s.mu.Lock()
	defer s.mu.Unlock()
	apps := slices.Clone(s.apps)
	for i, app := range apps {
		apps[i].Installations = maps.Clone(app.Installations)
		apps[i].Permissions = maps.Clone(app.Permissions)
	}
	return apps
}

// InstallApp installs an App that was created from a manifest on its owner's account, or changes that installation.
// The repositories are given as OWNER/NAME, and none means all. It reports whether there is such an App.
func (s *Server) InstallApp(slug string, repositories ...string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.apps, func(app App) bool { return app.Slug != "" && app.Slug == slug })
	if i < 0 {
		return false
	}
	app := &s.apps[i]
	grant := Grant{Scopes: slices.Clone(repositories), NoContents: app.Permissions["contents"] == ""}
	if len(repositories) == 0 {
		grant.Scopes = []string{app.Owner}
	}
	app.Installations = map[int64]Grant{app.ID: grant}
	return true
}

func (s *Server) account(login string) object {
	if s.isUser(login) {
		return object{"login": login, "type": "User"}
	}
	return object{"login": login, "type": "Organization"}
}

func (s *Server) getAccount(r *request) reply {
	return jsonReply(http.StatusOK, s.account(r.params["user"]))
}

// createApp takes a manifest from a browser, and goes on as if its user had confirmed it.
func (s *Server) createApp(r *request) reply {
	owner := r.params["owner"]
	switch {
	case s.isUser(owner):
		return pageNotFound()
	case owner == "" && len(s.opts.Users) == 0:
		return textReply(http.StatusUnauthorized, "nobody is signed in: Options.Users is empty")
	case owner == "":
		owner = s.opts.Users[0]
	}
	form, _ := url.ParseQuery(string(r.body)) // what is malformed is missing
	m, err := s.readManifest(form.Get("manifest"))
	if err != nil {
		return textReply(http.StatusUnprocessableEntity, "Invalid GitHub App configuration: "+err.Error())
	}
	back, err := url.Parse(m.RedirectURL)
	if err != nil || back.Host == "" || back.RawQuery != "" {
		return textReply(http.StatusUnprocessableEntity, "Invalid GitHub App configuration: redirect_url must be a valid URL")
	}

	app := App{ID: s.nextID(), Slug: appSlug(m.Name), Owner: owner, Permissions: map[string]string{}}
	app.ClientID = fmt.Sprintf("Iv23li%014d", app.ID)
	maps.Copy(app.Permissions, m.Permissions)
	s.apps = append(s.apps, app)
	code := hex.EncodeToString([]byte(rand.Text()[:20]))
	s.manifestCodes[code] = manifestCode{len(s.apps) - 1, time.Now().Add(manifestCodeTTL)}

	query := url.Values{"code": {code}}
	if state := cmp.Or(r.URL.Query().Get("state"), form.Get("state")); state != "" {
		query.Set("state", state)
	}
	back.RawQuery = query.Encode()
	return reply{status: http.StatusFound, header: http.Header{"Location": {back.String()}}}
}

func (s *Server) readManifest(text string) (appManifest, error) {
	var m appManifest
	if err := json.Unmarshal([]byte(text), &m); err != nil {
		return m, err
	}
	switch {
	case m.URL == "", m.Hook != nil && m.Hook.URL == "": // even a hook that is not active needs one
		return m, errors.New(`"url" wasn't supplied`)
	case m.Hook == nil && len(m.Events) > 0:
		return m, errors.New("events need a hook")
	case appSlug(m.Name) == "", utf8.RuneCountInString(m.Name) > maxAppName:
		return m, fmt.Errorf("the name must have 1 to %d characters", maxAppName)
	case slices.ContainsFunc(s.apps, func(app App) bool { return app.Slug == appSlug(m.Name) }):
		return m, errors.New("the name is already taken")
	}
	return m, nil
}

var notInSlug = regexp.MustCompile(`[^a-z0-9_]+`)

func appSlug(name string) string {
	return strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(name), "-"), "-")
}

func (s *Server) convertManifest(r *request) reply {
	if _, known := s.grantOf(r); !known && r.Header.Get("Authorization") != "" {
		return badCredentials()
	}
	code, found := s.manifestCodes[r.params["code"]]
	delete(s.manifestCodes, r.params["code"])
	if !found || time.Now().After(code.expires) {
		return restNotFound()
	}
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err) // only a size that is too small fails
	}
	app := &s.apps[code.app]
	app.PublicKey = &key.PublicKey
	return jsonReply(http.StatusCreated, object{
		"id": app.ID, "client_id": app.ClientID, "slug": app.Slug, "name": app.Slug, "owner": s.account(app.Owner),
		"html_url": appPage(r.origin, *app), "permissions": app.Permissions, "client_secret": rand.Text(), "webhook_secret": nil,
		"pem": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	})
}

// appPage returns an App's public page, given the origin of the API. Each kind of server has its own path.
func appPage(apiOrigin string, app App) string {
	origin := strings.Replace(apiOrigin, "://api.", "://", 1)
	switch {
	case origin == apiOrigin:
		return origin + "/github-apps/" + app.Slug
	case strings.HasSuffix(origin, ".ghe.com"):
		return origin + "/apps/" + app.Owner + "/" + app.Slug
	}
	return origin + "/apps/" + app.Slug
}
