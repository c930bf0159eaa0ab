package mirror

import (
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew/internal/github/access"
)

// transports holds one transport for each set of extra certificates.
type transports struct {
	mu    sync.Mutex
	byCAs map[string]*http.Transport
}

// transportFor returns what carries the calls for a scope. It follows no redirect.
func (m *Mirror) transportFor(scope string) http.RoundTripper {
	if m.options.Transport != nil {
		return m.options.Transport
	}
	var roots []byte
	if m.options.RootCAs != nil {
		roots = m.options.RootCAs(scope)
	}
	return m.transports.get(roots)
}

func (t *transports) get(roots []byte) *http.Transport {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byCAs == nil {
		t.byCAs = map[string]*http.Transport{}
	}
	if t.byCAs[string(roots)] == nil {
		t.byCAs[string(roots)] = newTransport(roots)
	}
	return t.byCAs[string(roots)]
}

// newTransport speaks HTTP/1.1, so that parallel ranges get a connection each.
func newTransport(roots []byte) *http.Transport {
	return &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig:       &tls.Config{RootCAs: access.CertPool(roots)},
		TLSHandshakeTimeout:   10 * time.Second,
		ResponseHeaderTimeout: reserveTimeout,
		DisableCompression:    true,
		MaxIdleConnsPerHost:   2 * parallelRanges,
		IdleConnTimeout:       90 * time.Second,
	}
}

func (t *transports) closeIdleConnections() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, transport := range t.byCAs {
		transport.CloseIdleConnections()
	}
}
