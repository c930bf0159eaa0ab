package cli

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/pitcrew/pitcrew/internal/console"
)

// webRoutes guards all but the health checks, as a probe has no token and may use any host name.
func webRoutes(o console.Options, metrics http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", console.New(o))
	mux.Handle("/metrics", console.Guard(o.Listen, o.Token, metrics))
	mux.Handle("/healthz", metrics)
	mux.Handle("/readyz", metrics)
	return mux
}

// serveWeb answers until ctx ends. It sets no limit on a response's time, as live pages are streams.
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
