package assemble

import (
	"context"

	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/credential"
	"github.com/pitcrew/pitcrew/internal/daemon/feed"
)

// A Draft is a valid local config whose feeds have not been added yet.
type Draft struct {
	Feeds []feed.Feed

	env     Environment
	local   *config.Document
	secrets *credential.Reader
	// base lends its scopes and backends to what is assembled.
	base *Connections
}

// NewDraft reads a document's credentials, and reports every fault that it has by itself. What is assembled
// from it reuses the scopes and backends of the setup in force, which is the zero value at the start.
func NewDraft(env Environment, local *config.Document, inForce Setup) (Draft, error) {
	d := Draft{env: env, local: local, secrets: env.newSecretReader(), base: inForce.conns}
	if d.base == nil {
		d.base = NewConnections()
	}
	d.Feeds = assembler{env: env, secrets: d.secrets, doc: local.Clone()}.feeds()
	alone, err := d.Assemble(nil)
	if err != nil {
		return Draft{}, err
	}
	d.secrets = alone.secrets
	alone.conns.closeExcept(d.base)
	return d, nil
}

// Assemble joins the draft and the texts of its feeds.
func (d Draft) Assemble(fetched feed.Cache) (Setup, error) {
	conns := d.base.successor()
	s, err := assembler{env: d.env, secrets: d.secrets, doc: d.local, conns: conns}.assemble(fetched)
	conns.inherited = connectionSet{}
	if err != nil {
		conns.closeExcept(d.base)
	}
	return s, err
}

// FetchAndAssemble fetches every feed, and uses each valid new text in place of the cached one.
// The problems say why it could not use the others.
func (d Draft) FetchAndAssemble(ctx context.Context, cache feed.Cache) (Setup, feed.Problems, error) {
	problems := feed.Problems{}
	for _, result := range feed.FetchAll(ctx, d.Feeds) {
		if result.Err != nil {
			problems[result.ID] = feed.Problem{FetchErr: result.Err}
			continue
		}
		trial, err := d.Assemble(cache.With(result))
		if err != nil {
			problems[result.ID] = feed.Problem{Invalid: err}
			continue
		}
		trial.conns.closeExcept(d.base)
		cache = trial.Fetched
	}
	s, err := d.Assemble(cache)
	return s, problems, err
}

// Reassemble joins a setup's local config, with the secrets that it has read, and other texts of its feeds.
func Reassemble(env Environment, s Setup, fetched feed.Cache) (Setup, error) {
	return Draft{env: env, local: s.Local, secrets: s.secrets, base: s.conns}.Assemble(fetched)
}
