package mirror

import (
	"context"
	"net/url"

	"github.com/pitcrew/pitcrew/backend"
)

// Wrap returns a backend that attaches each worker before it is made, and detaches it once it has gone.
// The inner backend must mount the worker's folder. Two wrappers of one backend are equal.
func (m *Mirror) Wrap(inner backend.Backend) backend.Backend { return mirroredBackend{inner, m} }

type mirroredBackend struct {
	backend.Backend
	mirror *Mirror
}

func (b mirroredBackend) Unwrap() backend.Backend { return b.Backend }

func (b mirroredBackend) Resolve(ctx context.Context, req backend.ResolveRequest) (backend.Resolved, error) {
	resolved, err := b.Backend.Resolve(ctx, req)
	if scope, parseErr := url.Parse(req.Scope); parseErr == nil && req.Scope != "" && hasOldCacheProtocol(scope) {
		resolved.Warnings = append(resolved.Warnings, "the mirror serves only actions here: "+
			"Enterprise Server uses version 1 of the cache protocol, so jobs get caches directly from the server")
	}
	return resolved, err
}

func (b mirroredBackend) Prepare(ctx context.Context, req backend.Request) error {
	if err := b.mirror.Attach(Worker{Name: req.Name, Profile: req.Spec.Name, Scope: req.Scope}); err != nil {
		b.mirror.options.Logger.Debug("a worker starts without the mirror", "detail", err.Error())
		b.mirror.warnNotKept(err)
	}
	return b.Backend.Prepare(ctx, req)
}

func (b mirroredBackend) Destroy(ctx context.Context, name string) error {
	if err := b.Backend.Destroy(ctx, name); err != nil {
		return err
	}
	b.mirror.Detach(name)
	return nil
}

// DropCaches evicts from the mirror first, as GitHub still has all that it holds. If the mirror is on
// another disk than the workers, and that has room, nothing is evicted.
func (b mirroredBackend) DropCaches(ctx context.Context, req backend.DropRequest) (int64, error) {
	freed := b.mirror.store.Trim(req.Free)
	inner, ok := backend.As[backend.CacheDropper](b.Backend)
	if !ok {
		return freed, nil
	}
	more, err := inner.DropCaches(ctx, req)
	return freed + more, err
}
