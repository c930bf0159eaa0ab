package cli

import (
	"context"
	"strings"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/internal/config"
)

// A reloader gives a manager its changed config.
type reloader struct {
	in      *invocation
	read    func() (*config.Document, error)
	manager *pitcrew.Manager

	doc    *config.Document
	config pitcrew.Config
	conns  *connections
}

func (r *reloader) reload(ctx context.Context) {
	if err := r.apply(ctx); err != nil {
		for line := range strings.Lines(config.Redact(err.Error())) {
			r.in.logger.Error("reload refused, and nothing changed", "detail", strings.TrimSpace(line))
		}
		return
	}
	r.in.logger.Info("reloaded")
}

func (r *reloader) apply(ctx context.Context) error {
	doc, err := r.read()
	if err != nil {
		return err
	}
	if doc != nil && doc.Admission.LockDir != r.doc.Admission.LockDir {
		doc.Refuse("admission.lock_dir", "cannot change while the manager runs: put it back, or restart")
	}
	if doc != nil && doc.StateDir != r.doc.StateDir {
		doc.Refuse("state_dir", "cannot change while the manager runs: put it back, or restart")
	}
	conns := r.conns.successor()
	next, err := assembler{Process: r.in.Process, doc: doc, conns: conns}.assemble()
	if err == nil {
		err = r.manager.Apply(ctx, next)
	}
	if err != nil {
		conns.closeExcept(r.conns)
		return err
	}
	r.conns.closeExcept(conns)
	conns.inherited = connectionSet{}
	r.in.announce(newRunsOn(r.config, next))
	r.doc, r.config, r.conns = doc, next, conns
	return nil
}
