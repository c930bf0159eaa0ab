package shell

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/stall"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
)

// freshPrefix starts the name of a fresh worker.
//
// That name is also the worker's owner. So no manager lists, counts, adopts or destroys it, it has a network and
// caches of its own, and all that was made for it can be removed without regard to other shells.
const freshPrefix = "pitcrew-shell-"

// FreshOptions describes a fresh worker.
type FreshOptions struct {
	Env assemble.Environment
	// Setup is a config that has been checked. Profile is the name of one of its profiles, and Keys that profile.
	Setup   assemble.Setup
	Profile string
	Keys    config.Profile
	// Progress receives a line for the operator now and then.
	Progress func(line string)
	// StartCleanup starts a process that outlives this one, and calls [CleanUpAfter] with the path.
	StartCleanup func(recordPath string) error
}

// StartFresh makes a worker as the manager would, and starts no runner in it.
func (in Installation) StartFresh(ctx context.Context, o FreshOptions) (*Target, error) {
	parts := assemble.NewParts(o.Env, o.Setup)
	// This keeps the daemon's own secrets out of the worker. One that cannot be read is not needed here.
	_ = parts.ReadHostSecrets()
	target, err := in.startFresh(ctx, parts, o)
	if err != nil {
		parts.Close()
	}
	return target, err
}

func (in Installation) startFresh(ctx context.Context, parts *assemble.Parts, o FreshOptions) (*Target, error) {
	b, err := parts.Backend(o.Profile, o.Keys)
	if err != nil {
		return nil, err
	}
	at := o.Env.LocationOf(o.Keys)
	opener, err := openerOf(b, at)
	if err != nil {
		return nil, err
	}
	if err := removeAbandoned(ctx, in.stateDir); err != nil {
		o.Progress(err.Error())
	}

	// The image is the manager's, which uses it too and removes it in time.
	pool := backend.ResolveRequest{Owner: in.owner, Scope: firstScope(o.Setup, o.Profile), Spec: o.Keys.Profile(o.Profile).Spec().WithDefaults(), Progress: o.Progress}
	resolved, err := stall.Resolve(ctx, b, pool)
	if err != nil {
		return nil, err
	}

	name := freshPrefix + strings.ToLower(rand.Text()[:10])
	held, err := createRecord(in.stateDir, name, at)
	if err != nil {
		return nil, err
	}
	target := workerTarget(Fresh, opener, name)
	target.close = func(ctx context.Context) error {
		defer parts.Close()
		defer held.release()
		return held.removeFrom(ctx, b)
	}
	err = o.StartCleanup(held.path)
	if err == nil {
		err = launch(ctx, b, opener, backend.Request{Name: name, Owner: name, Scope: pool.Scope, Spec: pool.Spec, Image: resolved.Image})
	}
	if err != nil {
		return nil, errors.Join(err, target.Close(context.WithoutCancel(ctx)))
	}
	return target, nil
}

// firstScope returns the URL of the first scope that a profile serves, whose host its jobs may reach. It may be empty.
func firstScope(s assemble.Setup, profileName string) string {
	for _, pool := range s.Pools {
		if pool.Profile.Spec().Name == profileName {
			return pool.Scope.URL()
		}
	}
	return ""
}

// launch prepares a worker and runs its hooks, within the time that a manager would allow.
func launch(ctx context.Context, b backend.Backend, opener backend.ShellOpener, req backend.Request) error {
	limit := req.Spec.StartTimeout + req.Spec.Preinstall.Timeout + req.Spec.Prerun.Timeout
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := b.Prepare(ctx, req)
	if err == nil {
		err = opener.LaunchWithoutRunner(ctx, req)
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("the worker was not ready after %v: check the backend's load, or raise start_timeout", limit)
	}
	return err
}
