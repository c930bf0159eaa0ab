package reload

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/control"
	"github.com/pitcrew/pitcrew/internal/daemon/feed"
	"github.com/pitcrew/pitcrew/internal/daemon/instance"
	"github.com/pitcrew/pitcrew/internal/daemon/runson"
	"github.com/pitcrew/pitcrew/internal/text/redact"
)

// Timeout is the longest that one reload waits for GitHub.
const Timeout = feed.Timeout + assemble.VerifyTimeout

// A candidate is a config that has been read again, and is not in force yet.
type candidate struct {
	assemble.Setup
	feeds    []feed.Feed
	problems feed.Problems
	// unverified warns of each new credential on which GitHub gave no answer.
	unverified []string
}

func (r *Reloader) reload(ctx context.Context, dryRun bool) control.Reload {
	source := cmp.Or(r.current.Local.Name(), "the manager's flags")
	next, err := r.readCandidate(ctx)
	if err != nil {
		return r.refuse(source, err, dryRun)
	}
	result := control.Reload{
		Config:   source,
		Changes:  assemble.Changes(r.current, next.Setup),
		Warnings: slices.Concat(next.unverified, next.Warnings(), next.PrivilegeWarnings(), next.MirrorWarnings(), next.problems.Warnings(next.feeds, next.Fetched)),
	}
	if dryRun {
		next.CloseUnshared(r.current)
		return result
	}
	if err := r.apply(ctx, next.Setup, source); err != nil {
		return r.refuse(source, err, dryRun)
	}
	r.feeds = next.feeds
	r.problems = next.problems
	for _, warning := range next.unverified {
		r.options.Logger.Warn("a new credential is in use, but it could not be checked", "detail", warning)
	}
	return result
}

// refuse returns the result of a reload that has changed nothing, and logs it unless it is a dry run.
func (r *Reloader) refuse(source string, err error, dryRun bool) control.Reload {
	faults := redact.Lines(err)
	if !dryRun {
		for _, fault := range faults {
			r.options.Logger.Error("reload refused, and nothing changed", "detail", fault)
		}
	}
	return control.Reload{Config: source, Faults: faults}
}

// readCandidate reads the local config, its credentials and its feeds again, and checks that they can replace those in force.
func (r *Reloader) readCandidate(ctx context.Context) (candidate, error) {
	local, err := r.options.Read()
	if err != nil {
		return candidate{}, err
	}
	stateDir, _ := r.options.Env.StateDir(local.StateDir) // no directory is a change too
	if stateDir != r.current.StateDir && !local.HasFault("state_dir") {
		local.Refuse("state_dir", needsRestart)
	}
	refuseRestartKeys(r.current.Local.File, local)
	draft, err := assemble.NewDraft(r.options.Env, local, r.current)
	if err != nil {
		return candidate{}, err
	}
	next := candidate{feeds: draft.Feeds}
	next.Setup, next.problems, err = draft.FetchAndAssemble(ctx, r.current.Fetched.Only(draft.Feeds))
	if err != nil {
		return candidate{}, err
	}

	// A typo in a new feed's name must not drain what the old feed gave.
	added := slices.DeleteFunc(slices.Clone(draft.Feeds), r.hasFeed)
	err = errors.Join(next.problems.Uncached(added, next.Fetched), refuseChangedSecrets(r.current, next.Setup))
	if err == nil {
		next.unverified, err = assemble.VerifyCredentials(ctx, r.current, next.Setup, next.feeds, next.problems)
	}
	if err != nil {
		next.CloseUnshared(r.current)
		return candidate{}, err
	}
	return next, nil
}

func (r *Reloader) hasFeed(f feed.Feed) bool {
	return slices.ContainsFunc(r.feeds, func(known feed.Feed) bool { return known.ID == f.ID })
}

// applyFetched joins a feed's new text to the local config in force. The file on disk may be half edited, so it is not read.
func (r *Reloader) applyFetched(ctx context.Context, fetched feed.Result) {
	if fetched.Err != nil {
		r.problems[fetched.ID] = feed.Problem{FetchErr: fetched.Err, Invalid: r.problems[fetched.ID].Invalid}
		return
	}
	cache := r.current.Fetched.With(fetched)
	if maps.Equal(cache, r.current.Fetched) {
		delete(r.problems, fetched.ID)
		return
	}
	next, err := assemble.Reassemble(r.options.Env, r.current, cache)
	if err == nil {
		err = r.apply(ctx, next, fetched.Name)
	}
	r.problems[fetched.ID] = feed.Problem{Invalid: err}
}

// apply puts a setup in force, or else closes it.
func (r *Reloader) apply(ctx context.Context, next assemble.Setup, source string) error {
	r.locations.save(next.StateDir, next.Locations...) // before a worker can be made there
	if err := r.manager.Apply(ctx, r.managerConfig(next)); err != nil {
		next.CloseUnshared(r.current)
		return err
	}
	logger := r.options.Logger
	for _, change := range assemble.Changes(r.current, next) {
		logger.Info("config changed", "detail", change)
	}
	r.announce(r.current, next)
	logger.Info("reloaded", "from", source)
	r.current.CloseUnshared(next)
	r.current = next
	r.locations.use(next.Locations)
	return nil
}

// announce tells of the new privileges and runs-on lines of a setup.
func (r *Reloader) announce(before, after assemble.Setup) {
	known := before.PrivilegeWarnings()
	for _, warning := range after.PrivilegeWarnings() {
		if !slices.Contains(known, warning) {
			r.warnOfPrivilege(warning)
		}
	}
	r.options.Announce(runson.Added(before.Config, after.Config))
}

// AnnounceStart tells of the runs-on lines and privileges of the first config. Call it before Run.
func (r *Reloader) AnnounceStart() {
	r.options.Announce(runson.Specs(r.current.Config))
	if instance.IsAuto(r.current.Doc.Instance) {
		r.options.Logger.Info("the instance is the host's name", "instance", r.current.Instance)
	}
	for _, warning := range r.current.PrivilegeWarnings() {
		r.warnOfPrivilege(warning)
	}
}

func (r *Reloader) warnOfPrivilege(warning string) {
	r.options.Logger.Warn("jobs can take over the host", "detail", warning)
}
