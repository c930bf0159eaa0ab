package peers

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/pitcrew/pitcrew/profile"
)

const (
	// Timeout is how long a host has for its whole answer.
	Timeout = 5 * time.Second
	// maxAnswer is the most bytes in an answer, and maxValues the most JSON values.
	// Both are needed, because a value of two bytes can become a struct of hundreds.
	maxAnswer = 8 << 20
	maxValues = 250_000
)

// The causes are in PitCrew's own words. Those of net/http and encoding/json quote the answer, which could hold the token.
var (
	errTimeout  = fmt.Errorf("it did not answer within %v", Timeout)
	errTooLarge = fmt.Errorf("its answer is too large: the limit is %dMiB, or %d values", maxAnswer>>20, maxValues)
	errNonsense = errors.New("its answer is not from PitCrew: check its address in peers")
)

// client follows no redirect and uses no proxy, so that a token goes only to the address that the config gives for it.
var client = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// A Peer is a manager that is reached over the network.
type Peer struct {
	// URL is the root of its listen address, with no slash at the end.
	URL   string
	Token profile.Secret
}

// address is the name of a peer that has given none.
func (p Peer) address() string {
	_, rest, _ := strings.Cut(p.URL, "://")
	return rest
}

// get returns a peer's answer at a path. An error is the cause to show for the peer.
func get[T any](ctx context.Context, p Peer, path string) (value T, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.URL+path, http.NoBody)
	if err != nil {
		return value, err
	}
	request.Header.Set("Authorization", "Bearer "+p.Token.Reveal())
	response, err := client.Do(request)
	if err != nil {
		return value, connectionCause(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return value, refusalCause(response.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	if err != nil {
		return value, connectionCause(err)
	}
	if len(body) > maxAnswer || bytes.Count(body, []byte(",")) > maxValues {
		return value, errTooLarge
	}
	body = bytes.ReplaceAll(body, []byte(p.Token.Reveal()), []byte("[secret]"))
	if json.Unmarshal(body, &value) != nil {
		return value, errNonsense
	}
	return value, nil
}

func refusalCause(code int) error {
	switch {
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return errors.New("it refused the token: use that host's listen token")
	case code/100 == 3:
		return errors.New("it answered with a redirect, which is not followed: put its final address in peers")
	case code == http.StatusBadRequest: // as Go's servers and nginx answer plain HTTP on a port for TLS
		return errors.New("it answered with HTTP status 400: if it uses TLS, write its address with https://")
	case code == http.StatusNotFound:
		return errors.New("it has no PitCrew API at this address: check the address, or upgrade PitCrew there")
	case code == http.StatusNotImplemented:
		return errors.New("it keeps no history")
	}
	return fmt.Errorf("it answered with HTTP status %d: read the log on that host", code)
}

func connectionCause(err error) error {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("its name cannot be resolved")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("its certificate is not trusted, has expired or is for another name")
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return errTimeout
	case errors.Is(err, syscall.ECONNREFUSED):
		return errors.New("it refused the connection: check that its manager runs, and listens at this address")
	case errors.Is(err, http.ErrSchemeMismatch):
		return errors.New("it does not use TLS: write its address with http://")
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return fmt.Errorf("the connection failed: %w", errno)
	}
	return errors.New("the connection ended without a whole HTTP answer")
}
