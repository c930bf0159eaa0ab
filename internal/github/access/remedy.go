package access

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"github.com/pitcrew/pitcrew/internal/github/scaleset"
)

// ErrThrottled is github.ErrThrottled.
var ErrThrottled = errors.New("rate limited by GitHub")

// A refusalError is a fault that only the operator can mend. Its text says how.
type refusalError struct{ error }

// Refuse returns a fault that only the operator can mend.
func Refuse(format string, args ...any) error { return refusalError{fmt.Errorf(format, args...)} }

// RefusePublic is the refusal to serve a repository that is public. The
// setting is how the operator would accept it. Empty means the config's key.
func (l Location) RefusePublic(setting string) error {
	return Refuse("%s is public, so pull requests from forks would run on this host: make it private, or accept that with %s",
		l, cmp.Or(setting, "`allow_public: true` in the config"))
}

// RefuseGroup is the refusal of a runner group that the scope does not have.
func (l Location) RefuseGroup(name string) error {
	if l.Kind == Repository {
		return Refuse("%s has no runner group %q, because a repository has only the default group: remove runner_group", l, name)
	}
	return Refuse("%s has no runner group %q: create it under Settings > Actions > Runner groups, or correct runner_group", l, name)
}

// Lasting reports whether asking again at once would give the same error.
func Lasting(err error) bool {
	_, refused := errors.AsType[refusalError](err)
	return refused || scaleset.Refused(err)
}

// Explain adds the way out to an error from the wire.
func (c *Client) Explain(err error, need Need) error {
	e, ok := errors.AsType[*scaleset.Error](err)
	switch {
	case !ok:
		return err
	case e.Throttled:
		// Which call met the limit is left out, since that changes while the limit lasts.
		return fmt.Errorf("%s: %w: calls resume when the limit resets; if this happens again, use a credential that nothing else uses, or start fewer runners", c.At, ErrThrottled)
	}
	if remedy := c.Remedy(e, need); remedy != "" {
		return fmt.Errorf("%w: %s", err, remedy)
	}
	return err
}

// Remedy returns the way out of a failed call, or "" if none is known.
func (c *Client) Remedy(e *scaleset.Error, need Need) string {
	if e.RenewErr != nil {
		return fmt.Sprintf("%s; the credential could not be read again: %v", c.remedy(e, need), e.RenewErr)
	}
	return c.remedy(e, need)
}

func (c *Client) remedy(e *scaleset.Error, need Need) string {
	asApp := e.Op == scaleset.OpFindInstallation || e.Op == scaleset.OpInstallationToken
	switch {
	case errors.Is(e, scaleset.ErrUntrusted):
		return "if this server or a proxy uses a private certificate authority, set ca_file to its PEM certificate; otherwise check the host's name and this machine's clock"
	case errors.Is(e, scaleset.ErrNoProxy):
		return "check the address in HTTPS_PROXY, or list this host in NO_PROXY"
	case errors.Is(e, scaleset.ErrNoAddress):
		return "check the url and this machine's DNS; if it needs a proxy, set HTTPS_PROXY"
	case e.Status == http.StatusUnauthorized && asApp:
		return fmt.Sprintf("the App's key was rejected: check client_id, this machine's clock, and that the App's settings still list %s", c.subject())
	case e.Status == http.StatusUnauthorized && !c.IsApp && e.SigningIn() && e.Op != scaleset.OpSignIn:
		return "the token was rejected: it is mistyped, expired or revoked, so " + c.replaceToken()
	case e.Status == http.StatusNotFound && e.Op == scaleset.OpInstallationToken:
		return "the App has no such installation: correct installation_id, or leave it out, and PitCrew looks it up"
	case e.Status == http.StatusNotFound && asApp:
		return fmt.Sprintf("the App is not installed on %s: install it there, or correct the url", c.At)
	case e.Status == http.StatusNotFound && e.SigningIn() && e.Op != scaleset.OpListRepositories && c.At.Kind == Organization:
		return fmt.Sprintf("the organization %s does not exist, or the credential cannot see it: check the url, "+
			"which for a personal account must name one repository; %s", c.At, need.howToAllow(c.IsApp))
	case e.Status == http.StatusNotFound && e.SigningIn():
		return fmt.Sprintf("the %s %s does not exist, or the credential cannot see it: check the url; %s", c.At.Kind, c.At, need.howToAllow(c.IsApp))
	case e.Status == http.StatusForbidden:
		return c.forbidden(e, need)
	case e.Status == http.StatusUnauthorized, errors.Is(e, scaleset.ErrNotGranted):
		return c.lacksPermission(need)
	}
	return ""
}

// subject names the secret, and where it is kept if that is known.
func (c *Client) subject() string {
	subject := "the token"
	if c.IsApp {
		subject = "the key"
	}
	if c.source == "" {
		return subject
	}
	return subject + " from " + c.source
}

func (c *Client) replaceToken() string {
	if c.source != "" && !c.renews {
		return fmt.Sprintf("replace %s and restart", c.subject())
	}
	return "replace " + c.subject()
}

func (c *Client) lacksPermission(need Need) string {
	missing := fmt.Sprintf("permission to %s %s is missing", need.To, c.At)
	if c.source != "" && !c.IsApp {
		missing += " for " + c.subject()
	}
	return missing + ": " + need.howToAllow(c.IsApp)
}

// A Need is the permission that a call takes.
type Need struct {
	// To says what it allows, as in "manage the runners of".
	To string
	// Classic is a classic token's scope. Fine is the permission of an App or a
	// fine-grained token, and empty if there is none.
	Classic, Fine string
	// AlsoFine is what a fine-grained token needs besides, and an App does not. It may be empty.
	AlsoFine string
}

// ManageRunners returns the permission to manage the runners at a kind of scope.
func ManageRunners(kind Kind) Need {
	const to = "manage the runners of"
	switch kind {
	case Enterprise:
		return Need{To: to, Classic: "manage_runners:enterprise"}
	case Repository:
		return Need{To: to, Classic: "repo", Fine: `the repository permission "Administration" (read and write)`}
	}
	return Need{
		To: to, Classic: "admin:org",
		Fine:     `the organization permission "Self-hosted runners" (read and write)`,
		AlsoFine: `"Administration" (read)`,
	}
}

func (n Need) howToAllow(isApp bool) string {
	switch {
	case n.Fine == "":
		return fmt.Sprintf("the token must be a classic one with the %s scope", n.Classic)
	case isApp:
		return "the App needs " + n.Fine
	case n.AlsoFine != "":
		return fmt.Sprintf("a classic token needs the %s scope, and a fine-grained one %s and %s", n.Classic, n.Fine, n.AlsoFine)
	}
	return fmt.Sprintf("a classic token needs the %s scope, and a fine-grained one %s", n.Classic, n.Fine)
}
