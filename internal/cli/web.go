package cli

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/pitcrew/pitcrew/internal/console"
	"github.com/pitcrew/pitcrew/internal/metrics"
)

// webRoutes guards all but the health checks, as a probe has no token and may use any host name.
func webRoutes(o console.Options, m *metrics.Metrics) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", console.New(o))
	mux.Handle("/metrics", console.Guard(o.Listen, o.Token, m))
	mux.Handle("/healthz", m)
	mux.Handle("/readyz", m)
	if !console.Loopback(o.Listen) {
		mux.Handle("GET /readyz", m.AnonymousReadiness())
	}
	return mux
}

// serveWeb answers until ctx ends.
func serveWeb(ctx context.Context, listener net.Listener, handler http.Handler, logger *slog.Logger) error {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}
