// Package web serves the console, the API, the metrics and the health checks.
package web

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"
)

// URL returns the URL at which this host reaches a listener.
func URL(listener net.Addr) string {
	address := listener.String()
	if at, err := netip.ParseAddrPort(address); err == nil && at.Addr().IsUnspecified() {
		address = fmt.Sprint("127.0.0.1:", at.Port())
	}
	return (&url.URL{Scheme: "http", Host: address}).String()
}

// Serve serves the site until ctx ends. It logs a failure, as jobs can run without the site.
func (s *Site) Serve(ctx context.Context, listener net.Listener, logger *slog.Logger) {
	if err := serve(ctx, listener, s.Routes(listener.Addr().String()), logger); err != nil {
		logger.Error("the console, metrics and health checks are no longer served", "detail", err.Error())
	}
}

// serve answers until ctx ends.
func serve(ctx context.Context, listener net.Listener, handler http.Handler, logger *slog.Logger) error {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: clientTimeout,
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
