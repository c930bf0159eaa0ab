package demo

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"

	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/web"
)

// Serve keeps jobs coming, and serves the console and the metrics, until ctx ends. The logger is for the web server.
func Serve(ctx context.Context, o Options, listener net.Listener, logger *slog.Logger) (err error) {
	live, err := NewLive(ctx, o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, live.Close(ctx)) }()

	site := web.NewSite(live.Status, live.History, func() config.File { return live.Config })
	site.Metrics.MirrorSize = live.env.restorer.mirror.Size
	live.env.restorer.onUse = site.Metrics.AddMirrorUse
	var server sync.WaitGroup
	defer server.Wait()
	serving, stopServer := context.WithCancel(ctx)
	defer stopServer()
	server.Go(func() { site.Serve(serving, listener, logger) })

	link := web.URL(listener.Addr()) + site.Console.ReusableLink()
	fmt.Fprintf(o.Out, "A real manager serves a simulated GitHub. Stop it with Ctrl-C.\nWatch it at %s\n", link)
	return live.Run(ctx, &site.Metrics)
}
