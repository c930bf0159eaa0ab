package newapp

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pitcrew/pitcrew/internal/github/access"
)

// maxName is GitHub's limit on an App's name.
const maxName = 34

// A Target is what an App is to serve.
type Target struct {
	at access.Location
	// everyRepository means each repository of the owner that at names, and not the organization itself.
	everyRepository bool
}

// ParseTarget reads the URL of a repository, an organization or OWNER/*.
func ParseTarget(url string) (Target, error) {
	url, everyRepository := strings.CutSuffix(url, "/*")
	at, err := access.ParseLocation(url)
	if err != nil {
		return Target{}, err
	}
	if at.Kind == access.Enterprise {
		return Target{}, errors.New("an App cannot manage an enterprise's runners: " +
			"name one of its organizations, or use a classic token with the manage_runners:enterprise scope")
	}
	return Target{at, everyRepository}, nil
}

func (t Target) owner() string {
	owner, _, _ := strings.Cut(t.at.Name, "/")
	return owner
}

// scopeKind returns the kind of scope that the runners belong to.
func (t Target) scopeKind() access.Kind {
	if t.everyRepository {
		return access.Repository
	}
	return t.at.Kind
}

func (t Target) isOrganization() bool { return t.scopeKind() == access.Organization }

func (t Target) String() string {
	if t.everyRepository {
		return t.at.String() + "/*"
	}
	return t.at.String()
}

// InstallChoice says what to choose on GitHub's page for installing the App.
func (t Target) InstallChoice() string {
	switch {
	case t.isOrganization():
		return "You can choose any repositories. Runner groups decide which ones can run jobs here."
	case t.everyRepository:
		return `Choose "All repositories", so that new ones are served too.`
	}
	return `Choose "Only select repositories", and then ` + t.at.Name + "."
}

// A permission is one that an App asks for.
type permission struct {
	key, level string
	// label is how GitHub's pages show it.
	label string
}

// permissions returns the least that lets an App manage the target's runners.
func (t Target) permissions() []permission {
	metadata := permission{"metadata", "read", "Repository metadata: read"}
	if t.isOrganization() {
		return []permission{{"organization_self_hosted_runners", "write", "The organization's self-hosted runners: read and write"}, metadata}
	}
	return []permission{{"administration", "write", "Repository administration: read and write"}, metadata}
}

// A manifest describes the App to GitHub. Without hook_attributes the App has no webhook.
type manifest struct {
	Name        string            `json:"name"`
	Homepage    string            `json:"url"`
	RedirectURL string            `json:"redirect_url"`
	Public      bool              `json:"public"`
	Permissions map[string]string `json:"default_permissions"`
}

func (t Target) manifest(name, redirectURL string) manifest {
	m := manifest{Name: name, Homepage: t.at.String(), RedirectURL: redirectURL, Permissions: map[string]string{}}
	for _, p := range t.permissions() {
		m.Permissions[p.key] = p.level
	}
	return m
}

var notInName = regexp.MustCompile(`[^a-z0-9_]+`)

// slug returns text as lower-case words with dashes between them.
func slug(text string) string {
	return strings.Trim(notInName.ReplaceAllString(strings.ToLower(text), "-"), "-")
}

// appName proposes a name. No two Apps on a server may have the same one, so it ends in a random suffix.
func appName(owner, suffix string) string {
	return slug(fmt.Sprintf("%.*s-%s", maxName-len(suffix)-1, "pitcrew-"+owner, suffix))
}

// An accountType is a kind of owner, as GitHub's API spells it.
type accountType string

const (
	user         accountType = "User"
	organization accountType = "Organization"
)

// appSettings returns the page that lists an account's Apps. That of a user is for whoever is signed in.
func (t Target) appSettings(kind accountType, login string) string {
	if kind == organization {
		return t.at.Origin() + "/organizations/" + login + "/settings/apps"
	}
	return t.at.Origin() + "/settings/apps"
}
