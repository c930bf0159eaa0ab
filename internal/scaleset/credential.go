package scaleset

import (
	"context"
	"crypto/rsa"
	"errors"
	"net/http"

	"github.com/pitcrew/pitcrew/profile"
)

// A Credential is the operator's secret: an App's key, or else a token.
type Credential struct {
	Token profile.Secret
	Key   *rsa.PrivateKey
}

func (c Credential) equal(other Credential) bool {
	if c.Key != nil {
		return c.Key.Equal(other.Key)
	}
	return c.Token.Reveal() == other.Token.Reveal()
}

// rejectedIn reports whether another credential might have got a better answer.
func (c Credential) rejectedIn(e *Error) bool {
	switch {
	case e.Throttled:
		return false
	case c.Key != nil: // all of an App's keys have the same permissions
		return e.Status == http.StatusUnauthorized
	case e.Status == http.StatusNotFound: // GitHub hides what a token may not see
		return e.Op != OpReadFile
	}
	return e.Status == http.StatusUnauthorized || e.Status == http.StatusForbidden || errors.Is(e, ErrNotGranted)
}

// withCredential makes a call with the operator's credential. If GitHub rejects
// that, it is read again, and a different one is tried. The new one is kept only
// if GitHub accepts it, as its source may be half written. A file that is missing is no rejection.
func (c *Client) withCredential(ctx context.Context, call func(Credential) (answer, error)) (answer, error) {
	held := c.credential.Load()
	a, err := call(*held)
	rejection, ok := errors.AsType[*Error](err)
	if !ok || c.config.Renew == nil || !held.rejectedIn(rejection) {
		return a, err
	}
	fresh, renewErr := c.config.Renew(ctx)
	switch {
	case ctx.Err() != nil:
		return a, err
	case renewErr != nil:
		failure := *rejection
		failure.RenewErr = renewErr
		return a, &failure
	case fresh.equal(*held):
		return a, err
	}
	a, err = call(fresh)
	if err == nil || denied(err, OpReadFile, http.StatusNotFound) {
		c.credential.CompareAndSwap(held, &fresh)
	}
	return a, err
}
