package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/daemon/alert"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/forward"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/console"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/lifecycle/metrics"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	tokenUnsaved = "the console's token is not saved, so a restart will sign browsers out"
	// lossShown is how long status tells of a history that was deleted.
	lossShown = 24 * time.Hour
)

// evidence is all that hangs off a manager's events and its recorder. A part that is off is nil.
type evidence struct {
	logger    *slog.Logger
	stateDir  string
	store     *history.Store
	forwarder *forward.Forwarder
	alerter   *alert.Alerter
	metrics   *metrics.Metrics
	listener  net.Listener
	console   console.Options
	// token is the config's, and madeToken the console's if there is no other.
	token, madeToken profile.Secret
	// setbacks say which parts are wanted and could not be had.
	setbacks []string
}

// openEvidence opens what a setup asks for. It calls status only once it is started.
// The address fallback is for a setup that names none.
func openEvidence(in *invocation, s setup, fallback string, status func(context.Context) (lifecycle.Status, error)) (_ *evidence, err error) {
	e := &evidence{logger: in.logger, stateDir: s.StateDir}
	defer func() {
		if err != nil {
			e.close()
		}
	}()
	if err := e.listen(s.doc.Listen, fallback); err != nil {
		return nil, err
	}
	var fault func() error
	if keys := s.doc.History; !keys.Off {
		e.store, err = history.Open(s.StateDir, history.Options{
			MaxAge: time.Duration(keys.Limits.MaxAge), MaxSize: int64(keys.Limits.MaxSize), MaxOutput: int64(keys.Limits.MaxWorkerOutput), Logger: in.logger,
		})
		fault = e.store.Fault
		if unopened := err; unopened != nil {
			fault = func() error { return unopened }
			e.doWithout("history is not kept until the next start", unopened.Error())
		}
	}
	host, _ := os.Hostname() // it is a courtesy to the reader
	if e.forwarder, err = forward.New(e.store, forward.Config{Getenv: in.Getenv, Version: version(), Host: host, Logger: in.logger}); err != nil {
		return nil, program.Misuse(err)
	}
	if e.forwarder != nil && e.store == nil {
		e.forwarder = nil
		e.doWithout("output is not forwarded", "forwarding reads from history: keep history, or unset the OTEL_* endpoint")
	}
	var lag func(context.Context) (time.Duration, error)
	if e.forwarder != nil {
		lag = e.forwarder.Lag
	}
	if s.doc.Webhook().Named() {
		alerts := s.alerts()
		alerts.Source, alerts.Status, alerts.ForwardingLag, alerts.Logger = cmp.Or(s.Instance, host), status, lag, in.logger
		if e.alerter, err = alert.New(alerts); err != nil {
			return nil, program.Misuse(err)
		}
	}
	if e.listener != nil {
		e.furnish(metrics.Config{Status: status, ForwardingLag: lag, HistoryFault: fault}, e.consoleAccess(s))
	}
	return e, nil
}

// consoleAccess uses the config's token, or else the state directory's.
func (e *evidence) consoleAccess(s setup) *console.Access {
	e.token = s.outlets.token
	if e.token.Reveal() != "" {
		return console.NewAccess(e.token, true)
	}
	var err error
	e.madeToken, err = keptConsoleToken(s.StateDir)
	if err != nil {
		e.doWithout(tokenUnsaved, err.Error())
	}
	return console.NewAccess(e.madeToken, false)
}

// saveToken saves the token that the manager made, if it did, in a state directory that has been made again.
func (e *evidence) saveToken() {
	if e.madeToken.Reveal() == "" {
		return
	}
	if err := saveConsoleToken(e.stateDir, e.madeToken); err != nil {
		e.logger.Warn(tokenUnsaved, "detail", err.Error())
	}
}

// furnish makes what the listener serves.
func (e *evidence) furnish(sources metrics.Config, access *console.Access) {
	sources.Version = version()
	e.metrics = metrics.New(sources)
	e.console = console.Options{Status: sources.Status, Explain: explainInConsole, History: e.store, Access: access}
}

// consoleLink returns a link that signs one browser in.
func (e *evidence) consoleLink() (string, error) {
	if e.listener == nil {
		return "", errors.New("this manager serves no console: listen is off, or its port was taken: set listen to a free address, and restart the manager")
	}
	return siteOf(e.listener.Addr()) + e.console.Access.Link(), nil
}

func (e *evidence) listen(named config.Address, fallback string) (err error) {
	if named == listenOff {
		return nil
	}
	e.listener, err = new(net.ListenConfig).Listen(context.Background(), "tcp", cmp.Or(string(named), fallback))
	switch {
	case err == nil:
		return nil
	case named != "":
		return fmt.Errorf("%w: set listen to an address of this host that is free, or to off", err)
	}
	e.doWithout("the console, metrics and health checks are not served", err.Error()+": set listen to another address, or to off")
	return nil
}

func (e *evidence) doWithout(loss, cause string) {
	e.logger.Warn(loss, "detail", cause)
	e.setbacks = append(e.setbacks, loss+": "+cause)
}

// attach makes a manager's config feed the evidence.
func (e *evidence) attach(c *pitcrew.Config) {
	if e.store != nil {
		c.Observers, c.Recorder = append(c.Observers, e.store), e.store
	}
	if e.metrics != nil {
		c.Observers = append(c.Observers, e.metrics)
	}
	if e.alerter != nil {
		c.Observers = append(c.Observers, e.alerter)
	}
}

// start runs every part until ctx ends, which should be after the manager has stopped.
func (e *evidence) start(ctx context.Context, parts *sync.WaitGroup, inForce func() config.File) {
	if e.forwarder != nil {
		parts.Go(func() { e.forwarder.Run(ctx) })
	}
	if e.alerter != nil {
		parts.Go(func() { e.alerter.Run(ctx) })
	}
	if e.listener == nil {
		return
	}
	e.console.Config = func() string { return inForce().Masked() }
	e.console.Profiles = func() (all []console.Profile) {
		for _, p := range inForce().Profiles {
			all = append(all, console.Profile{Profile: p.Value.Profile(p.Name), Location: p.Value.Timezone.Location(), HourlyCost: float64(p.Value.HourlyCost)})
		}
		return all
	}
	routes := webRoutes(e.listener.Addr().String(), e.token, e.console, e.metrics)
	parts.Go(func() {
		if err := serveWeb(ctx, e.listener, routes, e.logger); err != nil {
			e.logger.Error("the console, metrics and health checks are no longer served", "detail", err.Error())
		}
	})
}

// warnings says what evidence is being lost.
func (e *evidence) warnings() []string {
	all := slices.Clone(e.setbacks)
	if e.store == nil {
		return all
	}
	if err := e.store.Fault(); err != nil {
		all = append(all, "history is not being kept: "+err.Error())
	}
	if lost := e.store.CheckFiles(); time.Since(lost) < lossShown {
		all = append(all, fmt.Sprintf("history in %s was deleted or replaced at %s, so earlier jobs may be missing", e.stateDir, lost.Format(time.DateTime)))
	}
	return all
}

// close is called once the manager and the parts have stopped.
func (e *evidence) close() {
	if e.listener != nil {
		_ = e.listener.Close() // its server may have closed it
	}
	if e.store != nil {
		if err := e.store.Close(); err != nil {
			e.logger.Warn("the last of history may be lost", "detail", err.Error())
		}
	}
}

func explainInConsole(p lifecycle.PoolStatus) console.Explanation {
	e := explainPool(p, nil)
	return console.Explanation{Guarantee: e.GuaranteeDetail, Until: e.Until}
}
