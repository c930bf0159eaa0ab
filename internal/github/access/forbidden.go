package access

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/github/scaleset"
)

// forbidden returns the way out of a 403. GitHub gives that status for many
// causes besides a missing permission, and only its message tells them apart.
func (c *Client) forbidden(e *scaleset.Error, need Need) string {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(strings.ToLower(e.Message), phrase) })
	}
	switch {
	case says("ip allow list", "ip allowlist"):
		return "an IP allow list blocks this host: ask an owner of the organization or enterprise to add the public address of this host, or of its proxy"
	case e.NeedsSSO, says("saml", "single sign-on"):
		return c.AuthorizeSSO()
	case says("oauth app access restrictions"):
		return fmt.Sprintf("the organization has not approved the OAuth app that issued %s: ask an owner to approve it, or use a personal access token", c.subject())
	case says("forbids access via"):
		return fmt.Sprintf("a policy on personal access tokens forbids %s: replace it with a token whose type and lifetime the policy allows, or use an App", c.subject())
	case says("suspended") && c.IsApp:
		return "the App's installation is suspended: ask an owner to unsuspend it"
	case says("suspended"):
		return fmt.Sprintf("%s belongs to a suspended account: use a token of another account", c.subject())
	case e.Message == "", says("not accessible", "permission", "admin", "scope", "forbidden", "denied"):
		return c.lacksPermission(need)
	}
	return fmt.Sprintf("fix the problem in GitHub's message, or ask an owner of %s to do so", c.At)
}

// AuthorizeSSO is the way out when an organization's SAML single sign-on does not know the credential.
func (c *Client) AuthorizeSSO() string {
	if c.IsApp {
		return "the organization requires SAML single sign-on: ask an owner to sign in through it, and to install the App again"
	}
	return fmt.Sprintf("the organization requires SAML single sign-on, and %s is not authorized for it: "+
		`choose "Configure SSO" beside the token in GitHub's settings, or for a gh login run `+"`gh auth refresh`", c.subject())
}
