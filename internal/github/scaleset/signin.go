package scaleset

import (
	"context"
	"crypto/rsa"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/golang-jwt/jwt/v4"

	"github.com/pitcrew/pitcrew/profile"
)

// App identifies a GitHub App.
type App struct {
	ClientID string
	// InstallationID is looked up if it is zero.
	InstallationID int64
}

// SignIn makes sure that the client holds a token for the Actions service.
// Every call does so itself: this lets a caller overlap it with other work.
func (c *Client) SignIn(ctx context.Context) error {
	_, err := c.admin.Get(ctx, c.signIn)
	return err
}

type repository struct{ Private *bool }

func (r repository) complete() bool { return r.Private != nil }

// Public reports whether the scope, which must be a repository, is public.
func (c *Client) Public(ctx context.Context) (bool, error) {
	repo, err := decode[repository](c.rest(ctx, restCall{op: OpRepository, path: c.config.Path}))
	return err == nil && !*repo.Private, err
}

// An issuedToken is a token as each step of the sign-in returns it.
type issuedToken struct {
	Token     string
	URL       string
	ExpiresAt timestamp `json:"expires_at"`
	// Permissions are those of an installation token.
	Permissions map[string]string
}

func (issued issuedToken) complete() bool { return issued.Token != "" }

func (c *Client) signIn(ctx context.Context) (endpoint, time.Duration, error) {
	// GitHub at times refuses a registration token for some seconds after issuing it.
	delays := backoff.NewExponentialBackOff(backoff.WithMultiplier(2), backoff.WithRandomizationFactor(0.1))
	first := true
	a, err := backoff.RetryWithData(func() (answer, error) {
		token, err := c.registration.Get(ctx, c.registrationToken)
		if err != nil {
			return answer{}, backoff.Permanent(err)
		}
		a, err := c.send(ctx, request{
			op: OpSignIn, gate: &c.restGate, method: http.MethodPost, scheme: "RemoteAuth",
			to:   endpoint{c.config.API.JoinPath("actions/runner-registration"), token},
			body: map[string]string{"url": c.config.WebURL, "runner_event": "register"},
		})
		if !denied(err, OpSignIn, http.StatusUnauthorized) && !denied(err, OpSignIn, http.StatusForbidden) {
			return a, backoff.Permanent(err)
		}
		if first { // it may as well be an old one that was revoked
			first = false
			c.registration.Forget(same(token))
		}
		return a, err
	}, backoff.WithContext(backoff.WithMaxRetries(delays, 5), ctx))
	issued, err := decode[issuedToken](a, err)
	if err != nil {
		return endpoint{}, Remember(err), err
	}
	admin, err := c.endpoint(OpSignIn, issued.URL, issued.Token)
	if err != nil {
		return endpoint{}, 0, err
	}
	var claims jwt.RegisteredClaims
	var expires time.Time
	if _, _, err := jwt.NewParser().ParseUnverified(issued.Token, &claims); err == nil && claims.ExpiresAt != nil {
		expires = claims.ExpiresAt.Time
	}
	return admin, usableFor(expires, a.now()), nil
}

func (c *Client) registrationToken(ctx context.Context) (profile.Secret, time.Duration, error) {
	a, err := c.rest(ctx, restCall{
		op: OpRegistrationToken, method: http.MethodPost, path: c.config.Path + "/actions/runners/registration-token",
	})
	if err == nil {
		c.noteExpiry(a.header)
	}
	issued, keep, err := readIssuedToken(a, err)
	return profile.NewSecret(issued.Token), keep, err
}

type installation struct{ ID int64 }

func (i installation) complete() bool { return i.ID > 0 }

// findInstallation asks where the App is installed. An owner's name may be an
// organization's or a personal account's, and each has its own call.
func (c *Client) findInstallation(ctx context.Context, token profile.Secret) (installation, error) {
	a, err := c.restAs(ctx, token, restCall{op: OpFindInstallation, path: c.config.Path + "/installation"})
	if owner, ok := strings.CutPrefix(c.config.Path, "orgs/"); ok && denied(err, OpFindInstallation, http.StatusNotFound) {
		a, err = c.restAs(ctx, token, restCall{op: OpFindInstallation, path: "users/" + owner + "/installation"})
	}
	return decode[installation](a, err)
}

// An appToken is an installation token.
type appToken struct {
	secret profile.Secret
	// noAdmin is set if GitHub listed its permissions, without that to administer repositories.
	noAdmin bool
}

func (c *Client) installationToken(ctx context.Context) (appToken, time.Duration, error) {
	issued, keep, err := readIssuedToken(c.withCredential(ctx, func(credential Credential) (answer, error) {
		return c.requestInstallationToken(ctx, credential.Key)
	}))
	return appToken{profile.NewSecret(issued.Token), issued.Permissions != nil && issued.Permissions["administration"] != "write"}, keep, err
}

func (c *Client) requestInstallationToken(ctx context.Context, key *rsa.PrivateKey) (answer, error) {
	app := c.config.App
	// GitHub refuses a token that was issued in its future or lasts over ten
	// minutes. These times pass with a clock that is 90 s off either way.
	now := time.Now()
	signed, err := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer:    app.ClientID,
		IssuedAt:  jwt.NewNumericDate(now.Add(-90 * time.Second)),
		ExpiresAt: jwt.NewNumericDate(now.Add(8 * time.Minute)),
	}).SignedString(key)
	if err != nil {
		return answer{}, fmt.Errorf("sign as the App: %w", err)
	}
	token := profile.NewSecret(signed)
	found := installation{app.InstallationID}
	if found.ID == 0 {
		found, err = c.findInstallation(ctx, token)
		if err != nil {
			return answer{}, err
		}
	}
	path := "app/installations/" + strconv.FormatInt(found.ID, 10) + "/access_tokens"
	return c.restAs(ctx, token, restCall{op: OpInstallationToken, method: http.MethodPost, path: path})
}

func readIssuedToken(a answer, err error) (issuedToken, time.Duration, error) {
	issued, err := decode[issuedToken](a, err)
	if err != nil {
		return issuedToken{}, Remember(err), err
	}
	return issued, usableFor(issued.ExpiresAt.Time, a.now()), nil
}

// usableFor says how long to keep a token. If it is unclear when it expires,
// a 401 will tell.
func usableFor(expires, now time.Time) time.Duration {
	life := expires.Sub(now)
	if life <= 0 {
		return 10 * time.Minute
	}
	return life - min(life/4, 2*time.Minute)
}

// onceMoreAfter401 repeats a call that discards its token when it is rejected.
func onceMoreAfter401(op Op, call func() (answer, error)) (answer, error) {
	a, err := call()
	if denied(err, op, http.StatusUnauthorized) {
		return call()
	}
	return a, err
}

func same[T comparable](a T) func(T) bool { return func(b T) bool { return a == b } }
