package cli

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle/console"
	"github.com/pitcrew/pitcrew/lifecycle/metrics"
	"github.com/pitcrew/pitcrew/profile"
)

// webRoutes guards all but the health checks, as a probe has no token and may use any host name.
// The token is the config's: one that the manager has made is for the console alone.
func webRoutes(listen string, token profile.Secret, o console.Options, m *metrics.Metrics) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", console.New(o))
	mux.Handle("/metrics", console.Guard(listen, token, m))
	mux.Handle("/healthz", m)
	mux.Handle("/readyz", m)
	if !console.Loopback(listen) {
		mux.Handle("GET /readyz", m.AnonymousReadiness())
	}
	return mux
}

// siteOf returns the URL at which this host reaches a listener.
func siteOf(listener net.Addr) string {
	address := listener.String()
	if at, err := netip.ParseAddrPort(address); err == nil && at.Addr().IsUnspecified() {
		address = fmt.Sprint("127.0.0.1:", at.Port())
	}
	return (&url.URL{Scheme: "http", Host: address}).String()
}

// serveWeb answers until ctx ends.
func serveWeb(ctx context.Context, listener net.Listener, handler http.Handler, logger *slog.Logger) error {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: webPatience,
		IdleTimeout: 2 * time.Minute, MaxHeaderBytes: maxHeaderBytes,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(newBoundedListener(listener)); ctx.Err() == nil {
		return err
	}
	return nil
}
