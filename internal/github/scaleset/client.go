// Package scaleset speaks the wire protocol of GitHub's runner scale sets.
//
// A [Client] signs in when it must, replaces a rejected token once, gives every
// call a deadline, and sends nothing while GitHub has asked it to wait. Other
// retries are the caller's. No error holds a token or a URL's query.
package scaleset

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/pitcrew/pitcrew/internal/github/memo"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	callTimeout = 30 * time.Second
	// GitHub holds an empty poll for about 50 s, and has been seen to take 88.
	pollTimeout = 95 * time.Second
	// The largest answer is the list of a scope's runners, which is not paged.
	maxAnswer = 32 << 20
)

// Config says where a Client signs in, and as whom.
type Config struct {
	// WebURL is the scope's address in a browser.
	WebURL string
	// API is the root of the REST API, and Path the scope under it, such as "orgs/acme".
	API  *url.URL
	Path string
	// Credential holds a key if there is an App, and a token if App is nil.
	Credential Credential
	App        *App
	// Renew reads the credential again after a rejection. Nil means that it cannot change.
	Renew func(context.Context) (Credential, error)
	// HTTP returns the same client at every call.
	HTTP func() *http.Client
}

// A Client makes the calls of one scope. It is safe for concurrent use.
type Client struct {
	config     Config
	credential atomic.Pointer[Credential]
	refusal    atomic.Pointer[refusal] // nil if there has been none since the credential was renewed

	installation memo.Value[appToken]
	registration memo.Value[profile.Secret]
	admin        memo.Value[endpoint]

	tokenExpires atomic.Int64 // in Unix seconds; zero if GitHub has not said
	stamp        atomic.Pointer[Stamp]

	restGate, serviceGate, registerGate, queueGate gate
}

// New returns a client. It does no I/O.
func New(config Config) *Client {
	c := &Client{config: config, registerGate: gate{quota: registrationQuota}}
	c.credential.Store(&config.Credential)
	return c
}

// An endpoint is an address with the token that opens it.
type endpoint struct {
	url   *url.URL
	token profile.Secret
}

type request struct {
	op      Op
	gate    *gate
	method  string
	to      endpoint
	scheme  string // of authorization; empty means Bearer
	header  http.Header
	body    any           // sent as JSON unless nil
	timeout time.Duration // zero means callTimeout
}

type answer struct {
	op     Op
	status int
	header http.Header
	body   []byte
}

// send makes one attempt. An answer other than 2xx, or 304 to a conditional
// request, is an *Error.
func (c *Client) send(ctx context.Context, r request) (answer, error) {
	if err := r.gate.admit(time.Now()); err != nil {
		return answer{}, err
	}
	a, err := c.roundTrip(ctx, r)
	unchanged := a.status == http.StatusNotModified && r.header.Get("If-None-Match") != ""
	switch {
	case err == nil && (a.status/100 == 2 || unchanged):
		return a, nil
	case ctx.Err() != nil:
		return answer{}, ctx.Err()
	case err != nil:
		return answer{}, unreachable(r, err)
	}
	refusal := refused(r, a)
	r.gate.closeFor(refusal)
	return answer{}, refusal
}

func (c *Client) roundTrip(ctx context.Context, r request) (answer, error) {
	var conn atomic.Pointer[net.Conn]
	timed, cancel := context.WithTimeout(ctx, cmp.Or(r.timeout, callTimeout))
	defer cancel()
	req, err := r.build(httptrace.WithClientTrace(timed, &httptrace.ClientTrace{
		GotConn: func(info httptrace.GotConnInfo) { conn.Store(&info.Conn) },
	}))
	if err != nil {
		return answer{}, err
	}
	a, err := c.read(r.op, req)
	if err != nil && timed.Err() != nil && ctx.Err() == nil {
		// HTTP/2 would send the next call down the same dead connection, and
		// whatever killed this one has likely killed the idle ones too.
		if hung := conn.Load(); hung != nil {
			(*hung).Close()
		}
		c.config.HTTP().CloseIdleConnections()
		return answer{}, errNoAnswer
	}
	return a, err
}

func (r request) build(ctx context.Context) (*http.Request, error) {
	var body []byte
	if r.body != nil {
		var err error
		body, err = json.Marshal(r.body)
		if err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, r.method, r.to.url.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if token := r.to.token.Reveal(); token != "" {
		req.Header.Set("Authorization", cmp.Or(r.scheme, "Bearer")+" "+token)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "pitcrew")
	for name, values := range r.header {
		req.Header[http.CanonicalHeaderKey(name)] = values
	}
	return req, nil
}

func (c *Client) read(op Op, req *http.Request) (answer, error) {
	sent := time.Now()
	resp, err := c.config.HTTP().Do(req)
	if err != nil {
		return answer{}, err
	}
	defer resp.Body.Close()
	c.noteDate(resp.Header, sent)
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer+1))
	if len(body) > maxAnswer {
		err = fmt.Errorf("the answer is over %d MiB", maxAnswer>>20)
	}
	// Any answer may start with a byte order mark.
	return answer{op, resp.StatusCode, resp.Header, bytes.TrimPrefix(body, []byte("\uFEFF"))}, err
}

// A checked answer can tell whether it holds what its call is for. GitHub sends
// empty and half-filled answers during incidents.
type checked interface{ complete() bool }

// decode returns the content of an answer, or passes on the error of its call.
func decode[T checked](a answer, err error) (T, error) {
	var value, zero T
	if err != nil {
		return zero, err
	}
	if json.Unmarshal(a.body, &value) != nil || !value.complete() {
		return zero, incomplete(a.op)
	}
	return value, nil
}

// now is the time by GitHub's clock, which the times in its answers go by.
func (a answer) now() time.Time {
	if date, err := http.ParseTime(a.header.Get("Date")); err == nil {
		return date
	}
	return time.Now()
}

// endpoint checks an address that GitHub has handed out, before a token goes there.
func (c *Client) endpoint(op Op, address, token string) (endpoint, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || token == "" {
		return endpoint{}, incomplete(op)
	}
	if u.Scheme != "https" && u.Scheme != c.config.API.Scheme {
		return endpoint{}, &Error{Op: op, cause: fmt.Errorf("GitHub named a service at %s that does not use https", u.Host)}
	}
	return endpoint{u, profile.NewSecret(token)}, nil
}
