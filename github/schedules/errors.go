package schedules

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v66/github"

	"github.com/pitcrew/pitcrew/internal/text/inert"
)

var (
	// ErrInvalid marks a request that cannot succeed as it is written.
	ErrInvalid = errors.New("invalid request")
	// ErrNotFound marks something that does not exist, or that the token cannot see.
	ErrNotFound = errors.New("not found")
	// ErrPermission marks a token that is not accepted, or that lacks a permission.
	ErrPermission = errors.New("permission denied")
	// ErrRefused marks a change that lint or the repository's policy does not allow.
	ErrRefused = errors.New("refused")
	// ErrConflict marks a change that would replace a workflow, or someone's work on it.
	ErrConflict = errors.New("conflict")

	errRateLimited = errors.New("GitHub's rate limit still applies after waiting: see what else uses the token")
)

// A kindError is one of the exported errors, in words of its own.
type kindError struct {
	kind error
	text string
}

func (e *kindError) Error() string { return e.text }
func (e *kindError) Unwrap() error { return e.kind }

func invalidf(format string, args ...any) error {
	return &kindError{ErrInvalid, fmt.Sprintf(format, args...)}
}

func notFoundf(format string, args ...any) error {
	return &kindError{ErrNotFound, fmt.Sprintf(format, args...)}
}

func refusedf(format string, args ...any) error {
	return &kindError{ErrRefused, fmt.Sprintf(format, args...)}
}

func conflictf(format string, args ...any) error {
	return &kindError{ErrConflict, fmt.Sprintf(format, args...)}
}

// A permission is what a call takes: that of an App or a fine-grained token, and a classic token's scope.
type permission string

const (
	needMetadata     permission = `"Metadata: read" (classic: the repo scope)`
	needContentsRead permission = `"Contents: read" (classic: the repo scope)`
	needActionsRead  permission = `"Actions: read" (classic: the repo scope)`
	needActionsWrite permission = `"Actions: write" (classic: the repo scope)`
)

// explain words the error of a call as "WHAT: cause and way out". It returns nil for nil.
func explain(err error, what string, need permission) error {
	if err == nil {
		return nil
	}
	status, said := refusal(err)
	switch {
	case status == 0:
		return fmt.Errorf("%s: %w", what, err)
	case status == http.StatusUnauthorized:
		return &kindError{ErrPermission, fmt.Sprintf("%s: GitHub does not accept the token (%s): it may have expired, or be for another server", what, said)}
	case status == http.StatusForbidden && aboutAccess(said):
		return &kindError{ErrPermission, fmt.Sprintf("%s: the token needs %s; GitHub says: %s", what, need, said)}
	case status == http.StatusNotFound:
		return notFoundf("%s: not found: check the name, and that the token has %s there", what, need)
	}
	return fmt.Errorf("%s: GitHub answered %d: %s", what, status, said)
}

// aboutAccess tells a 403 for the token from one for the state of a thing, such as an archived repository.
func aboutAccess(said string) bool {
	for _, word := range []string{"access", "permission", "rights", "scope", "forbid"} {
		if strings.Contains(strings.ToLower(said), word) {
			return true
		}
	}
	return false
}

// refusal returns the status and the words with which GitHub refused a call.
// The status is zero if err is no refusal, or has been through explain.
func refusal(err error) (status int, said string) {
	if e, ok := errors.AsType[*graphQLError](err); ok {
		return e.status(), inert.Line(e.Message)
	}
	e, ok := errors.AsType[*github.ErrorResponse](err)
	if !ok {
		return 0, ""
	}
	said = e.Message
	if said == "" {
		said = http.StatusText(e.Response.StatusCode)
	}
	for _, detail := range e.Errors {
		if detail.Message != "" {
			said += ": " + detail.Message
		}
	}
	return e.Response.StatusCode, inert.Line(said)
}

// statusOf returns the status with which GitHub refused a call, or zero.
func statusOf(err error) int {
	status, _ := refusal(err)
	return status
}
