package access

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/pitcrew/pitcrew/internal/github/hosts"
)

// A Kind is a kind of scope, in words for a message.
type Kind string

// The kinds. An address does not tell a personal account from an Organization.
const (
	Repository   Kind = "repository"
	Organization Kind = "organization"
	Enterprise   Kind = "enterprise"
)

// A Location is a scope's address, in lower case.
type Location struct {
	scheme, host string
	Kind         Kind
	Name         string // OWNER/REPO for a Repository
}

func (l Location) String() string {
	if l.Kind == Enterprise {
		return l.Origin() + "/enterprises/" + l.Name
	}
	return l.Origin() + "/" + l.Name
}

// Origin returns the scheme and host of the server's pages.
func (l Location) Origin() string { return l.scheme + "://" + l.host }

// Repository returns the address of the repository OWNER/REPO on the same server.
func (l Location) Repository(fullName string) (Location, error) {
	var err error
	l.Kind = Repository
	l.Name = strings.ToLower(fullName)
	if owner, name, _ := strings.Cut(l.Name, "/"); !pathName.MatchString(owner) || !pathName.MatchString(name) {
		err = fmt.Errorf("%.150q is not a repository's name", fullName)
	}
	return l, err
}

// api returns the root of the server's REST API, and the scope's path under it.
func (l Location) api() (root *url.URL, path string) {
	return hosts.REST(l.scheme, l.host), map[Kind]string{Repository: "repos/", Organization: "orgs/", Enterprise: "enterprises/"}[l.Kind] + l.Name
}

const urlForms = "write https://github.com/OWNER/REPO, https://github.com/ORG or https://github.com/enterprises/NAME"

var (
	// scpForm is git's [USER@]HOST:PATH. Without a user, digits after the colon are a port.
	scpForm  = regexp.MustCompile(`^(?:[^@/:]+@([^@/:\[]+):([^@]*)|([^@/:\[]+):([^@\d][^@]*))$`)
	pathName = regexp.MustCompile(`^[a-z0-9_.-]*[a-z0-9_-][a-z0-9_.-]*$`)
)

// ParseLocation reads the forms that github.ParseURL documents.
func ParseLocation(text string) (Location, error) {
	u, err := parsePasted(strings.ToLower(trimPasted(text)))
	if err != nil {
		return Location{}, err
	}
	var at Location
	at.scheme, at.host, err = webOrigin(u)
	if err != nil {
		return Location{}, err
	}
	at.Kind, at.Name, err = scopeOf(strings.FieldsFunc(u.Path, func(r rune) bool { return r == '/' }))
	return at, err
}

// trimPasted removes what editors, shells and chat programs put around a value.
func trimPasted(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || strings.ContainsRune(`"'<>`, r)
	})
}

func parsePasted(text string) (*url.URL, error) {
	if text == "" {
		return nil, errors.New("the URL is empty: " + urlForms)
	}
	text, _, _ = strings.Cut(text, "#")
	text, _, _ = strings.Cut(text, "?")
	bare := false
	if !strings.Contains(text, "://") {
		if m := scpForm.FindStringSubmatch(text); m != nil {
			text = "ssh://" + m[1] + m[3] + "/" + m[2] + m[4]
			bare = m[3] != ""
		} else {
			text = "https://" + text
			bare = true
		}
	}
	// No name holds an escape, and a page further down may hold a bare percent sign.
	u, err := url.Parse(strings.ReplaceAll(text, "%", "%25"))
	if err != nil {
		return nil, errors.New("the URL is malformed: " + urlForms)
	}
	// OWNER/REPO must not send the credential to a host named OWNER.
	looksLikeOwner := bare && !strings.ContainsAny(u.Host, ".:") && u.Host != "localhost"
	if u.Hostname() == "" || looksLikeOwner {
		return nil, errors.New("the URL has no host: " + urlForms)
	}
	return u, nil
}

// webOrigin returns where the server behind u has its pages.
func webOrigin(u *url.URL) (scheme, host string, err error) {
	scheme = u.Scheme
	host = strings.TrimSuffix(u.Hostname(), ".")
	port := u.Port()
	switch scheme {
	case "https":
	case "ssh", "git", "git+ssh":
		scheme = "https"
		port = ""
	case "http":
		if !hosts.AllowsHTTP(host) {
			return "", "", errors.New("the URL uses http, which would send the credential unencrypted: write https://")
		}
	default:
		return "", "", errors.New("the URL does not start with https://: " + urlForms)
	}
	if hosts.IsAPI(host) || strings.HasPrefix(u.Path, hosts.EnterpriseAPIPath+"/") {
		return "", "", errors.New("the URL points to the API, not to a web page: " + urlForms)
	}
	host = hosts.Site(host)
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	if port != "" && port != map[string]string{"https": "443", "http": "80"}[scheme] {
		host += ":" + port
	}
	return scheme, host, nil
}

func scopeOf(path []string) (Kind, string, error) {
	var kind Kind
	var names []string
	switch {
	case len(path) == 0, path[0] == "settings", path[0] == "users":
	case path[0] == "enterprises":
		kind = Enterprise
		names = path[1:min(2, len(path))]
	case path[0] == "orgs", path[0] == "organizations":
		kind = Organization
		names = path[1:min(2, len(path))]
	case len(path) == 1:
		kind = Organization
		names = path
	default:
		kind = Repository
		names = []string{path[0], strings.TrimSuffix(path[1], ".git")}
	}
	if len(names) == 0 {
		return "", "", errors.New("the URL names no repository, organization or enterprise: " + urlForms)
	}
	if slices.ContainsFunc(names, func(name string) bool { return !pathName.MatchString(name) }) {
		return "", "", errors.New(`the URL has a name that GitHub does not allow: use only letters, digits, ".", "_" and "-"`)
	}
	return kind, strings.Join(names, "/"), nil
}
