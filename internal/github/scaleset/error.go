package scaleset

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode"
)

// An Op names a call, in words for a message.
type Op string

// The calls that the operator's own credential makes, or that sign in.
const (
	OpFindInstallation  Op = "find the App's installation"
	OpInstallationToken Op = "get an installation token"
	OpRepository        Op = "read the repository"
	OpReadFile          Op = "read the file"
	OpListRepositories  Op = "list the repositories"
	OpRegistrationToken Op = "get a registration token"
	OpSignIn            Op = "sign in to the Actions service"
)

// An *Error matches these through errors.Is. A failed sign-in matches none of
// the first three, as it says nothing about the thing that the call was for.
var (
	ErrGone       = errors.New("it does not exist")
	ErrTaken      = errors.New("already exists")
	ErrBusy       = errors.New("a job is still running")
	ErrUntrusted  = errors.New("its certificate is not trusted")
	ErrNoProxy    = errors.New("the proxy cannot be reached")
	ErrNotGranted = errors.New("the credential lacks a permission")
	ErrNoAddress  = errors.New("its name does not resolve")
)

const ssoHeader = "X-GitHub-SSO"

var errNoAnswer = errors.New("no answer in time")

// An Error is a failed call. The same fault gives the same text each time.
type Error struct {
	Op Op
	// Status is 0 if there was no usable answer.
	Status int
	// Throttled reports a rate limit.
	Throttled bool
	// RetryAt is the time before which no such call is sent. It may be zero.
	RetryAt time.Time
	// Message is what GitHub said of a refusal, fit to print. It may be empty.
	Message string
	// NeedsSSO reports that an organization's single sign-on has not authorized the credential.
	NeedsSSO bool
	// RenewErr is why a rejected credential could not be read again. It may be nil.
	RenewErr error

	exception string
	cause     error
}

func (e *Error) Error() string { return string(e.Op) + ": " + e.cause.Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.cause }

// Is goes by the exception's name where statuses differ between servers.
func (e *Error) Is(target error) bool {
	if e.SigningIn() {
		return false
	}
	named := func(part string) bool { return strings.Contains(e.exception, part) }
	switch target {
	case ErrGone:
		return e.Status == http.StatusNotFound || named("NotFound") || named("SessionExpired")
	case ErrTaken:
		return named("Exists") || (e.Status == http.StatusConflict && !named("JobStillRunning"))
	case ErrBusy:
		return named("JobStillRunning")
	}
	return false
}

// SigningIn reports whether the failed call was one of the named Ops.
func (e *Error) SigningIn() bool {
	switch e.Op {
	case OpFindInstallation, OpInstallationToken, OpRepository, OpReadFile, OpListRepositories, OpRegistrationToken, OpSignIn:
		return true
	}
	return false
}

// Refused reports whether err is one that asking again at once will not cure.
func Refused(err error) bool {
	e, ok := errors.AsType[*Error](err)
	if !ok {
		return false
	}
	refused := e.Status/100 == 4 && !e.Throttled && e.Status != http.StatusRequestTimeout
	return refused || errors.Is(e, ErrUntrusted) || errors.Is(e, ErrNotGranted)
}

// Remember says how long to share err with other callers, so that many of them
// do not each try a bad credential.
func Remember(err error) time.Duration {
	if Refused(err) {
		return 15 * time.Second
	}
	return 0
}

// denied reports whether op was refused with one of the statuses.
func denied(err error, op Op, status int) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Op == op && e.Status == status && !e.Throttled
}

func incomplete(op Op) *Error {
	return &Error{Op: op, cause: errors.New("GitHub's answer was empty or incomplete")}
}

// unreachable leaves out the URL, which may hold a secret, and the ports and
// times, which differ between attempts.
func unreachable(r request, err error) *Error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		err = ErrUntrusted
	} else {
		err = withoutAddresses(err)
	}
	return &Error{Op: r.op, cause: fmt.Errorf("reach %s: %w", r.to.url.Host, err)}
}

// withoutAddresses returns a network error without its addresses.
func withoutAddresses(err error) error {
	e, onSocket := errors.AsType[*net.OpError](err)
	if onSocket && e.Op == "proxyconnect" {
		return fmt.Errorf("%w (%s)", ErrNoProxy, withoutAddresses(e.Err).Error())
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return ErrNoAddress
	}
	if onSocket {
		return fmt.Errorf("%s: %w", e.Op, e.Err)
	}
	return err
}

// The name is looked for in the raw body, which is not always JSON.
var exceptionName = regexp.MustCompile(`\w+Exception\b`)

func refused(r request, a answer) *Error {
	e := &Error{Op: r.op, Status: a.status, exception: string(exceptionName.Find(a.body))}
	e.NeedsSSO = strings.HasPrefix(a.header.Get(ssoHeader), "required")
	var body struct{ TypeName, Message string }
	if json.Unmarshal(a.body, &body) == nil && body.TypeName != "" {
		e.exception = exceptionName.FindString(body.TypeName)
	}
	var wait time.Duration
	wait, e.Throttled = requestedWait(a, body.Message)
	if wait > 0 {
		e.RetryAt = time.Now().Add(wait)
	}
	text := strings.TrimSpace(fmt.Sprintf("GitHub answered %d %s", a.status, http.StatusText(a.status)))
	// Other messages carry request ids and times.
	if a.status/100 == 4 && !e.Throttled && body.Message != "" {
		e.Message = printable(body.Message, r.to)
		text += " (" + e.Message + ")"
	}
	e.cause = errors.New(text)
	return e
}

// printable makes a server's message one short line, free of what was sent to it.
func printable(message string, sent endpoint) string {
	for _, secret := range []string{sent.token.Reveal(), sent.url.RawQuery} {
		if secret != "" {
			message = strings.ReplaceAll(message, secret, "[secret]")
		}
	}
	words := strings.FieldsFunc(message, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return fmt.Sprintf("%.300s", strings.Join(words, " "))
}
