package scaleset

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/pitcrew/pitcrew/profile"
)

// A serviceCall is a call to the Actions service, whose address comes with the sign-in.
type serviceCall struct {
	op     Op
	method string
	path   string
	query  url.Values
	body   any
}

func (c *Client) service(ctx context.Context, call serviceCall) (answer, error) {
	gate := &c.serviceGate
	if call.op == opRegister {
		gate = &c.registerGate
	}
	return onceMoreAfter401(call.op, func() (answer, error) {
		admin, err := c.admin.Get(ctx, c.signIn)
		if err != nil {
			return answer{}, err
		}
		a, err := c.send(ctx, call.request(admin, gate))
		if denied(err, call.op, http.StatusUnauthorized) {
			c.admin.Forget(func(held endpoint) bool {
				if held == admin { // start over from the operator's credential
					c.registration.Forget(func(profile.Secret) bool { return true })
				}
				return held == admin
			})
		}
		return a, err
	})
}

func (call serviceCall) request(to endpoint, gate *gate) request {
	to.url = to.url.JoinPath(call.path)
	query := to.url.Query()
	maps.Copy(query, call.query)
	query.Set("api-version", "6.0-preview")
	to.url.RawQuery = query.Encode()
	return request{op: call.op, gate: gate, method: call.method, to: to, body: call.body}
}

type list[T any] struct {
	Count *int
	Value []T
}

func (l list[T]) complete() bool { return l.Value != nil || (l.Count != nil && *l.Count == 0) }

// find returns the listed item that matches. It does not rely on the server's filter.
func find[T any](ctx context.Context, c *Client, call serviceCall, match func(T) bool) (item T, found bool, err error) {
	l, err := decode[list[T]](c.service(ctx, call))
	if i := slices.IndexFunc(l.Value, match); i >= 0 {
		return l.Value[i], true, nil
	}
	return item, false, err
}
