package github

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/pitcrew/pitcrew/internal/scaleset"
)

// A refusalError is a fault that only the operator can mend. Its text says how.
type refusalError struct{ error }

func refuse(format string, args ...any) error { return refusalError{fmt.Errorf(format, args...)} }

// lasting reports whether asking again at once would give the same error.
func lasting(err error) bool {
	_, refused := errors.AsType[refusalError](err)
	return refused || scaleset.Refused(err)
}

// explain adds the way out to an error from the wire.
func (s *scope) explain(err error) error {
	e, ok := errors.AsType[*scaleset.Error](err)
	switch {
	case !ok:
		return err
	case e.Throttled:
		// Which call met the limit is left out, since that changes while the limit lasts.
		return fmt.Errorf("%s: %w: calls resume when the limit resets; if it recurs, use a credential that nothing else uses, or start fewer runners", s.at, ErrThrottled)
	case errors.Is(e, scaleset.ErrBusy):
		return fmt.Errorf("%s: %w", e.Op, ErrBusy)
	}
	if remedy := s.remedy(e); remedy != "" {
		return fmt.Errorf("%w: %s", err, remedy)
	}
	return err
}

func (s *scope) remedy(e *scaleset.Error) string {
	asApp := e.Op == scaleset.OpFindInstallation || e.Op == scaleset.OpInstallationToken
	switch {
	case errors.Is(e, scaleset.ErrUntrusted):
		return "if a private authority signs for this server or a proxy, set ca_file to its PEM certificate; otherwise check the host's name and this machine's clock"
	case errors.Is(e, scaleset.ErrNoProxy):
		return "check the address in HTTPS_PROXY, or list this host in NO_PROXY"
	case errors.Is(e, scaleset.ErrNoAddress):
		return "check the url and this machine's DNS; if it needs a proxy, set HTTPS_PROXY"
	case e.Status == http.StatusUnauthorized && asApp:
		return "the App's key was rejected: check client_id, private_key_file and this machine's clock"
	case e.Status == http.StatusUnauthorized && !s.isApp && e.SigningIn() && e.Op != scaleset.OpSignIn:
		return "the token was rejected: it is mistyped, expired or revoked, so put a valid one in token_env or token_file"
	case e.Status == http.StatusNotFound && e.Op == scaleset.OpInstallationToken:
		return "the App has no such installation: correct installation_id, or leave it out to have it looked up"
	case e.Status == http.StatusNotFound && asApp:
		return fmt.Sprintf("the App is not installed on %s: install it there, or correct the url", s.at)
	case e.Status == http.StatusNotFound && e.SigningIn() && s.at.kind == organization:
		return fmt.Sprintf("the organization %s does not exist, or the credential cannot see it: check the url, "+
			"which for a personal account must name one repository; %s", s.at, s.needs())
	case e.Status == http.StatusNotFound && e.SigningIn():
		return fmt.Sprintf("the %s %s does not exist, or the credential cannot see it: check the url; %s", s.at.kind, s.at, s.needs())
	case e.Status == http.StatusUnauthorized, e.Status == http.StatusForbidden:
		return fmt.Sprintf("permission to manage the runners of %s is missing: %s", s.at, s.needs())
	}
	return ""
}

// needs names the permission to manage runners at this kind of scope.
func (s *scope) needs() string {
	classic, fine := "admin:org", `the organization permission "Self-hosted runners" (read and write)`
	switch s.at.kind {
	case enterprise:
		return "the token must be a classic one with the manage_runners:enterprise scope"
	case repository:
		classic, fine = "repo", `the repository permission "Administration" (read and write)`
	}
	if s.isApp {
		return "the App needs " + fine
	}
	return fmt.Sprintf("a classic token needs the %s scope, and a fine-grained one %s", classic, fine)
}
