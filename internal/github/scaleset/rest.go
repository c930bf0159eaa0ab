package scaleset

import (
	"cmp"
	"context"
	"net/http"
	"net/url"

	"github.com/pitcrew/pitcrew/profile"
)

// A restCall is a call to the REST API.
type restCall struct {
	op     Op
	method string // empty means GET
	path   string // escaped
	query  url.Values
	accept string // empty means GitHub's JSON
	etag   string // unless empty, the answer may be 304
	// asAdmin refuses a credential that may not administer repositories.
	asAdmin bool
}

// rest calls the REST API with the operator's credential.
func (c *Client) rest(ctx context.Context, call restCall) (answer, error) {
	if c.config.App == nil {
		return c.withCredential(ctx, func(credential Credential) (answer, error) {
			a, err := c.restAs(ctx, credential.Token, call)
			if call.asAdmin && lacksRepoScope(a.header) {
				return answer{}, &Error{Op: call.op, cause: ErrNotGranted}
			}
			return a, err
		})
	}
	return onceMoreAfter401(call.op, func() (a answer, err error) {
		token, err := c.installation.Get(ctx, c.installationToken)
		switch {
		case err != nil:
			return answer{}, err
		case call.asAdmin && token.noAdmin:
			err = &Error{Op: call.op, cause: ErrNotGranted}
		default:
			a, err = c.restAs(ctx, token.secret, call)
		}
		if Refused(err) { // a token keeps the permissions that it was issued with
			c.installation.Forget(same(token))
		}
		return a, err
	})
}

func (c *Client) restAs(ctx context.Context, token profile.Secret, call restCall) (answer, error) {
	to := endpoint{c.config.API.JoinPath(call.path), token}
	to.url.RawQuery = call.query.Encode()
	header := http.Header{"Accept": {cmp.Or(call.accept, "application/vnd.github+json")}}
	if call.etag != "" {
		header.Set("If-None-Match", call.etag)
	}
	return c.send(ctx, request{op: call.op, gate: &c.restGate, method: cmp.Or(call.method, http.MethodGet), to: to, header: header})
}
