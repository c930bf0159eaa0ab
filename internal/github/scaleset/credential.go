package scaleset

import (
	"context"
	"crypto/rsa"
	"errors"
	"net/http"
	"time"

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

const (
	maxRenewalPause = 5 * time.Minute
	// A refusal that has not been repeated for so long is over.
	refusalLife = time.Hour
)

// A refusal is a run of answers such as 403 and 404 that reading the credential again has
// not ended. They may last for good, and a reading may run a command or prompt a person.
type refusal struct {
	since, renewAt time.Time
	renewErr       error
}

// continued returns the refusal after one more reading in vain. The pause is as long as it has lasted. It takes nil for none.
func (r *refusal) continued(renewErr error, now time.Time) *refusal {
	since := now
	if r != nil && now.Sub(r.renewAt) < refusalLife {
		since = r.since
	}
	return &refusal{since, now.Add(min(now.Sub(since), maxRenewalPause)), renewErr}
}

func withRenewErr(err error, rejection *Error, renewErr error) error {
	if renewErr == nil {
		return err
	}
	failure := *rejection
	failure.RenewErr = renewErr
	return &failure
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
	expired := rejection.Status == http.StatusUnauthorized
	last := c.refusal.Load()
	if !expired && last != nil && time.Now().Before(last.renewAt) {
		return a, withRenewErr(err, rejection, last.renewErr)
	}
	fresh, renewErr := c.config.Renew(ctx)
	if ctx.Err() != nil {
		return a, err
	}
	if !expired {
		c.refusal.Store(last.continued(renewErr, time.Now()))
	}
	if renewErr != nil || fresh.equal(*held) {
		return a, withRenewErr(err, rejection, renewErr)
	}
	a, err = call(fresh)
	if err == nil || denied(err, OpReadFile, http.StatusNotFound) {
		c.credential.CompareAndSwap(held, &fresh)
		c.refusal.Store(nil)
	}
	return a, err
}
