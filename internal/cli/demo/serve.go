package demo

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"regexp"
	"strings"
	"sync"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/control"
	"github.com/pitcrew/pitcrew/internal/daemon/web"
)

// Serve keeps jobs coming, and serves the console, the metrics and the control socket, until ctx ends. The logger is for those servers.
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
	server.Go(func() {
		if err := control.Serve(serving, live.env.stateDir, controlled{live.Manager, link}); err != nil {
			logger.Error("other commands cannot reach this manager", "detail", err.Error())
		}
	})

	fmt.Fprintf(o.Out, `A real manager serves a simulated GitHub. Stop it with Ctrl-C.
Watch it at %s
Or, in another terminal:
  pitcrew status --state-dir %[2]s
  pitcrew jobs --state-dir %[2]s
`, link, shellWord(live.env.stateDir))
	return live.Run(ctx, &site.Metrics)
}

// controlled is the demo's manager as a [control.Manager].
type controlled struct {
	*pitcrew.Manager
	link string
}

func (controlled) Reload(context.Context, bool) (control.Reload, error) {
	return control.Reload{}, errors.New("the demo has no config file to reload")
}

func (c controlled) ConsoleLink() (string, error) { return c.link, nil }

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

// shellWord quotes text if a shell would otherwise split or expand it.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
