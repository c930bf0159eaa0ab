// Package monitor opens and runs all that watches a manager: history, forwarding, alerts, metrics and the console.
package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/internal/daemon/alert"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/forward"
	"github.com/pitcrew/pitcrew/internal/daemon/guard"
	"github.com/pitcrew/pitcrew/internal/daemon/peers"
	"github.com/pitcrew/pitcrew/internal/daemon/release"
	"github.com/pitcrew/pitcrew/internal/daemon/web"
	"github.com/pitcrew/pitcrew/internal/mirror"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/console"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	tokenUnsaved = "the console's token is not saved, so a restart will sign browsers out"
	// lostHistoryNotice is how long status tells of a history that was deleted.
	lostHistoryNotice = 24 * time.Hour
)

// Options connect a monitor to its daemon.
type Options struct {
	Getenv func(name string) string
	Logger *slog.Logger
	// Status, InForce and Group return the manager's state, config and peers. None is called before Run.
	Status  func(context.Context) (lifecycle.Status, error)
	InForce func() config.File
	Group   func() peers.Group
	// DefaultListen is the address for a config that names none.
	DefaultListen config.Address
	// URL is where an embedding program serves [Monitor.Routes]. Nil means that the monitor opens a port.
	URL *url.URL
	// ExtraProfiles are those that the config file does not hold.
	ExtraProfiles []console.Profile
}

// A Monitor holds the parts that watch one manager. A part that is off is nil.
type Monitor struct {
	options  Options
	stateDir string

	history   *history.Store
	forwarder *forward.Forwarder
	alerter   *alert.Alerter
	site      *web.Site
	listener  net.Listener

	// historyFault is nil if history is off.
	historyFault func() error
	// madeToken is the console's token if the config has none.
	madeToken profile.Secret
	// unavailable says which parts are wanted and could not be opened.
	unavailable []string
}

// Open opens the parts that a setup asks for. Close the monitor once its manager has stopped.
func Open(s assemble.Setup, options Options) (*Monitor, error) {
	m := &Monitor{options: options, stateDir: s.StateDir}
	if err := m.open(s); err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

func (m *Monitor) open(s assemble.Setup) error {
	if u := m.options.URL; u != nil && !guard.Loopback(u.Host) && s.ListenToken.Reveal() == "" {
		return assemble.Invalid(fmt.Errorf("the console's URL %s is not on loopback, so it needs a token of your own: set listen_token_file or listen_token_env in the config", u))
	}
	if err := m.listen(s.Doc.Listen); err != nil {
		return err
	}
	m.openHistory(s.Doc.History)
	host, _ := os.Hostname() // it only labels what is sent
	if err := m.openForwarder(host); err != nil {
		return assemble.Invalid(err)
	}
	if err := m.openAlerter(s, host); err != nil {
		return assemble.Invalid(err)
	}
	if m.listener != nil || m.options.URL != nil {
		m.openSite(s.ListenToken)
	}
	return nil
}

// listen opens the port. A default one that is taken is only warned of.
func (m *Monitor) listen(named config.Address) error {
	address := cmp.Or(named, m.options.DefaultListen)
	if address == assemble.ListenOff || m.options.URL != nil {
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", string(address))
	switch {
	case err == nil:
		m.listener = listener
	case named != "":
		return fmt.Errorf("%w: set listen to an address of this host that is free, or to off", err)
	default:
		m.DoWithout("the console, metrics and health checks are not served", err.Error()+": set listen to another address, or to off")
	}
	return nil
}

func (m *Monitor) openHistory(keys config.History) {
	if keys.Off {
		return
	}
	store, err := history.Open(m.stateDir, history.Options{
		MaxAge:    time.Duration(keys.Limits.MaxAge),
		MaxSize:   int64(keys.Limits.MaxSize),
		MaxOutput: int64(keys.Limits.MaxWorkerOutput),
		Logger:    m.options.Logger,
	})
	if err != nil {
		m.historyFault = func() error { return err }
		m.DoWithout("history is not kept until the next start", err.Error())
		return
	}
	m.history = store
	m.historyFault = store.Fault
}

func (m *Monitor) openForwarder(host string) error {
	forwarder, err := forward.New(m.history, forward.Config{Getenv: m.options.Getenv, Version: release.Version(), Host: host, Logger: m.options.Logger})
	if err != nil {
		return err
	}
	if forwarder != nil && m.history == nil {
		m.DoWithout("output is not forwarded", "forwarding reads from history: keep history, or unset the OTEL_* endpoint")
		return nil
	}
	m.forwarder = forwarder
	return nil
}

// forwardingLag returns nil if nothing is forwarded.
func (m *Monitor) forwardingLag() func(context.Context) (time.Duration, error) {
	if m.forwarder == nil {
		return nil
	}
	return m.forwarder.Lag
}

func (m *Monitor) openAlerter(s assemble.Setup, host string) (err error) {
	if !s.Doc.Webhook().Named() {
		return nil
	}
	var reader *history.Reader
	if m.history != nil {
		reader = m.history.Reader
	}
	keys := s.Doc.Alerts
	m.alerter, err = alert.New(alert.Config{
		URL:           s.WebhookURL,
		Format:        alert.Format(keys.Format),
		WithheldAfter: time.Duration(keys.WithheldAfter),
		On:            keys.On,
		Source:        cmp.Or(s.Instance, host),
		Status:        m.options.Status,
		ForwardingLag: m.forwardingLag(),
		History:       reader,
		Logger:        m.options.Logger,
	})
	return err
}

// openSite makes the console and the metrics. If the config has no token, the console alone gets one from the state directory.
func (m *Monitor) openSite(token profile.Secret) {
	m.site = web.NewSite(m.options.Status, m.history, m.options.InForce, m.options.ExtraProfiles...)
	m.site.ShowPeers(m.options.Group)
	if m.options.URL != nil {
		m.site.Console.Prefix = m.options.URL.Path
	}
	m.site.Metrics.ForwardingLag = m.forwardingLag()
	m.site.Metrics.HistoryFault = m.historyFault
	if token.Reveal() != "" {
		m.site.MetricsToken = token
		m.site.Console.Token = token
		m.site.Console.AskForToken = true
		return
	}
	made, err := loadOrMakeConsoleToken(m.stateDir)
	if err != nil {
		m.DoWithout(tokenUnsaved, err.Error())
	}
	m.madeToken = made
	m.site.Console.Token = made
}

// DoWithout logs that a part could not be opened, and has status say so. Call it before Run.
func (m *Monitor) DoWithout(loss, cause string) {
	m.options.Logger.Warn(loss, "detail", cause)
	m.unavailable = append(m.unavailable, loss+": "+cause)
}

// Attach adds the monitor's observers and recorder to a manager's config.
func (m *Monitor) Attach(c *pitcrew.Config) {
	if m.history != nil {
		c.Observers = append(c.Observers, m.history)
		c.Recorder = m.history
	}
	if m.site != nil {
		c.Observers = append(c.Observers, &m.site.Metrics)
	}
	if m.alerter != nil {
		c.Observers = append(c.Observers, m.alerter)
	}
}

// ShowMirror adds the mirror's metrics. Call it before Run.
func (m *Monitor) ShowMirror(size func() int64) {
	if m.site != nil {
		m.site.Metrics.MirrorSize = size
	}
}

// AddMirrorUse records something more that a worker has had of the mirror. It does not block.
func (m *Monitor) AddMirrorUse(use mirror.Use) {
	if m.history != nil {
		m.history.AddMirrorUse(use.Worker, use.MirrorUse)
	}
	if m.site != nil {
		m.site.Metrics.AddMirrorUse(use.Profile, use.MirrorUse)
	}
}

// Run runs every part until ctx ends, which should be after the manager has stopped.
func (m *Monitor) Run(ctx context.Context) {
	var parts sync.WaitGroup
	defer parts.Wait()
	if m.forwarder != nil {
		parts.Go(func() { m.forwarder.Run(ctx) })
	}
	if m.alerter != nil {
		parts.Go(func() { m.alerter.Run(ctx) })
	}
	if m.listener != nil {
		m.site.Serve(ctx, m.listener, m.options.Logger)
	}
}

// Routes returns the site for the program to serve at Options.URL, which must be set.
func (m *Monitor) Routes() http.Handler { return m.site.Routes(m.options.URL.Host) }

// ConsoleURL returns where the console is, or "" if it is not served.
func (m *Monitor) ConsoleURL() string {
	switch {
	case m.options.URL != nil:
		return m.options.URL.String()
	case m.listener != nil:
		return web.URL(m.listener.Addr())
	}
	return ""
}

// ConsoleLink returns a link that signs one browser in.
func (m *Monitor) ConsoleLink() (string, error) {
	if m.site == nil {
		return "", errors.New("this manager serves no console: listen is off, or its port was taken: set listen to a free address, and restart the manager")
	}
	link := m.site.Console.Link()
	if u := m.options.URL; u != nil { // the link has its path
		return u.Scheme + "://" + u.Host + link, nil
	}
	return m.ConsoleURL() + link, nil
}

// SaveAgain saves the console's token, if the monitor made one, in a state directory that has been made again.
func (m *Monitor) SaveAgain() {
	if m.madeToken.Reveal() == "" {
		return
	}
	if err := saveConsoleToken(m.stateDir, m.madeToken); err != nil {
		m.options.Logger.Warn(tokenUnsaved, "detail", err.Error())
	}
}

// CheckHistoryFiles has history make its files again if they have been deleted.
func (m *Monitor) CheckHistoryFiles() {
	if m.history != nil {
		m.history.CheckFiles()
	}
}

// Warnings says what is not being recorded or served.
func (m *Monitor) Warnings() []string {
	all := slices.Clone(m.unavailable)
	if m.history == nil {
		return all
	}
	if err := m.history.Fault(); err != nil {
		all = append(all, "history is not being kept: "+err.Error())
	}
	lostAt := m.history.CheckFiles()
	if time.Since(lostAt) < lostHistoryNotice {
		all = append(all, fmt.Sprintf("history in %s was deleted or replaced at %s, so earlier jobs may be missing", m.stateDir, lostAt.Format(time.DateTime)))
	}
	return all
}

// Close closes the port and history. Call it after Run has returned.
func (m *Monitor) Close() {
	if m.listener != nil {
		_ = m.listener.Close() // its server may have closed it
	}
	if m.history == nil {
		return
	}
	if err := m.history.Close(); err != nil {
		m.options.Logger.Warn("the most recent history may be lost", "detail", err.Error())
	}
}
