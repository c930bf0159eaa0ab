package assemble

import (
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/credential"
	"github.com/pitcrew/pitcrew/internal/daemon/feed"
	"github.com/pitcrew/pitcrew/internal/github/access"
)

// Parts assembles a config one part at a time, so that the fault of one part hides no other.
// It is for commands that check or prepare what a daemon would use.
type Parts struct {
	// Setup is the config as it was checked offline. UseFetched brings its feeds up to date.
	Setup Setup

	env     Environment
	secrets *credential.Reader
	conns   *Connections
	private private
}

// NewParts returns the parts of a setup from [Check]. Close them after use.
func NewParts(env Environment, checked Setup) *Parts {
	return &Parts{Setup: checked, env: env, secrets: env.newSecretReader(), conns: NewConnections()}
}

// Close closes the backends' connections.
func (p *Parts) Close() { p.conns.Close() }

// assembler returns one that records faults in a copy of a document.
func (p *Parts) assembler(doc *config.Document) assembler {
	return assembler{env: p.env, secrets: p.secrets, doc: doc.Clone(), conns: p.conns, private: p.private}
}

// Feeds returns the feeds that can be made. The error says why any other cannot.
func (p *Parts) Feeds() ([]feed.Feed, error) {
	a := p.assembler(p.Setup.Local)
	feeds := a.feeds()
	return feeds, a.doc.Err()
}

// UseFetched puts a feed's new text in the Setup, or else returns the text's faults.
func (p *Parts) UseFetched(result feed.Result) error {
	next, err := Check(p.env, p.Setup.Local, p.Setup.Fetched.With(result))
	if err == nil {
		p.Setup = next
	}
	return err
}

// ReadHostSecrets reads the daemon's own secrets, and returns the faults of listen, alerts, peers and state_dir.
// From then on, Backend refuses a profile that would give one of those secrets to its workers.
func (p *Parts) ReadHostSecrets() error {
	a := p.assembler(p.Setup.Doc)
	if _, err := p.env.StateDir(a.doc.StateDir); err != nil {
		a.doc.Refuse("state_dir", err.Error())
	}
	p.private = a.findPrivate(p.Setup.Local, a.doc.Sites(), p.Setup.StateDir, a.peerGroup(), a.listenToken(), a.webhookURL())
	return a.doc.Err()
}

// Backend returns the backend of a profile's keys. With an error, it returns one that must not be used.
func (p *Parts) Backend(name string, keys config.Profile) (backend.Backend, error) {
	a := p.assembler(p.Setup.Doc)
	b := a.backend(name, keys)
	return b, a.doc.Err()
}

// Client returns a wire client for a site.
func (p *Parts) Client(site config.Site) (*access.Client, error) {
	a := p.assembler(p.Setup.Doc)
	client := a.wireClient(site)
	return client, a.doc.Err()
}

// wireClient returns a client for a site, or else records why there is none.
func (a assembler) wireClient(site config.Site) *access.Client {
	if _, isPlaceholder := a.scope(site).(placeholderScope); isPlaceholder {
		return nil
	}
	// The scope was made from the same options, so these fail for no new reason.
	o, key, err := a.secrets.Options(site)
	a.doc.AddError(key, err)
	at, err := access.ParseLocation(o.URL)
	a.doc.AddError(key, err)
	client, err := access.NewClient(at, access.Options{
		Token: o.Token, App: (*access.App)(o.App), Source: o.Source, Renew: o.Renew,
		HTTPClient: o.HTTPClient, RootCAs: o.RootCAs,
	})
	a.doc.AddError(key, err)
	return client
}
