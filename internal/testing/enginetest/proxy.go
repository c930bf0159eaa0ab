package enginetest

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A Fault answers a call in the engine's place. It may pass the call on to engine.
type Fault func(w http.ResponseWriter, r *http.Request, engine http.Handler)

// A Proxy stands before an engine, on a Unix socket of its own.
type Proxy struct {
	// Host is its address, for docker.Options.
	Host string

	fault atomic.Pointer[Fault]
	calls atomic.Int64
}

// NewProxy starts a proxy for the engine at a unix:// address. It lasts as long as the test.
func NewProxy(tb testing.TB, host string) *Proxy {
	tb.Helper()
	target, ok := strings.CutPrefix(host, "unix://")
	require.True(tb, ok, "%s is not a unix:// address", host)
	socket, err := net.Listen("unix", filepath.Join(socketDir(tb), "proxy.sock"))
	require.NoError(tb, err)

	engine := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", "docker" },
		Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", target)
		}},
		FlushInterval: -1,
		ErrorLog:      slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
	}
	p := &Proxy{Host: "unix://" + socket.Addr().String()}
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.calls.Add(1)
		if fault := p.fault.Load(); fault != nil {
			(*fault)(w, r, engine)
		} else {
			engine.ServeHTTP(w, r)
		}
	})}
	go func() { _ = server.Serve(socket) }() // until Close
	tb.Cleanup(func() { _ = server.Close() })
	return p
}

// socketDir is tb.TempDir with a short name, as a socket's path has at most 104 bytes.
func socketDir(tb testing.TB) string {
	tb.Helper()
	dir, err := os.MkdirTemp("", "proxy") //nolint:usetesting // see above
	require.NoError(tb, err)
	tb.Cleanup(func() { assert.NoError(tb, os.RemoveAll(dir)) })
	return dir
}

// Spoil hands the calls whose paths end in suffix, such as /wait, to a fault. It replaces any earlier fault.
func (p *Proxy) Spoil(suffix string, fault Fault) {
	p.fault.Store(new(Fault(func(w http.ResponseWriter, r *http.Request, engine http.Handler) {
		if strings.HasSuffix(r.URL.Path, suffix) {
			fault(w, r, engine)
		} else {
			engine.ServeHTTP(w, r)
		}
	})))
}

// Mend lets new calls through. Those that a fault holds stay with it.
func (p *Proxy) Mend() { p.fault.Store(nil) }

// Calls counts the calls so far.
func (p *Proxy) Calls() int64 { return p.calls.Load() }
