package docker

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
)

// replace swaps the owner's running container for a new one with these rules. If the
// new one cannot be created or cannot load them, the old one goes on guarding its own.
//
// The two never run together, as each would undo the other's table. So the old one is paused
// while the new one starts. Whichever remains then repairs any flush in that moment.
func (f *firewall) replace(ctx context.Context, old firewallContainer, rules ruleset, imageID string) error {
	e := f.engine
	graceCtx, cancel := withGrace(ctx)
	defer cancel()

	// Under a scratch name, it is removed by the next process if this one dies.
	spareName := e.scratchName(f.owner)
	id, err := e.createFirewall(graceCtx, spareName, f.owner, imageID, rules)
	if err != nil {
		return errors.Join(err, e.removeContainer(graceCtx, spareName))
	}

	err = f.takeOver(ctx, old, id)
	if err == nil {
		f.managed = id
		_ = e.removeContainer(graceCtx, old.id) // the rules are in force, and removeLeftovers tries again
		return nil
	}
	if f.takenByAnother(graceCtx, old.id, id) {
		err = nil // the caller checks that container's rules
	}
	if errors.Is(err, errRulesNotLoaded) {
		f.distrusted = old.id
	}
	return errors.Join(err, e.removeContainer(graceCtx, id), f.reinstate(graceCtx, old))
}

// takeOver gives the old container's name to a new one, and returns once that has loaded its rules.
// Only the holder of the name is ever started, which keeps two processes from running one each.
func (f *firewall) takeOver(ctx context.Context, old firewallContainer, id string) error {
	e := f.engine
	name := firewallName(f.owner)
	// A call that is cut short could take effect after it has been undone.
	graceCtx, cancel := withGrace(ctx)
	defer cancel()

	err := e.api.ContainerPause(graceCtx, old.id)
	if err == nil {
		err = e.api.ContainerRename(graceCtx, old.id, e.scratchName(f.owner))
	} else { // as on an engine without cgroups, which cannot pause
		err = e.removeContainer(graceCtx, old.id)
	}
	if err == nil {
		err = e.api.ContainerRename(graceCtx, id, name)
	}
	if err != nil {
		return e.explain("replace "+name, err)
	}
	return e.awaitRules(ctx, f.owner, firewallContainer{id: id})
}

// takenByAnother reports whether another process has begun a replacement of its own.
func (f *firewall) takenByAnother(ctx context.Context, oldID, newID string) bool {
	holder, err := f.engine.inspectFirewall(ctx, f.owner)
	if err != nil || holder.id == oldID {
		return false
	}
	if holder.id == "" {
		_, err := f.engine.api.ContainerInspect(ctx, newID)
		return cerrdefs.IsNotFound(err)
	}
	return holder.id != newID || holder.removing()
}

// reinstate gives the old container its name back and resumes it. If it cannot, it removes it.
func (f *firewall) reinstate(ctx context.Context, old firewallContainer) error {
	e := f.engine
	holder, err := e.inspectFirewall(ctx, f.owner)
	if err != nil || holder.id != old.id {
		err = e.api.ContainerRename(ctx, old.id, firewallName(f.owner))
	} else if holder.running() {
		return nil // it was never paused
	}
	if err == nil {
		err = e.api.ContainerUnpause(ctx, old.id)
	}
	if err != nil {
		return e.removeContainer(ctx, old.id)
	}
	return nil
}

// removeLeftovers removes the containers that an interrupted replacement left under scratch names.
// It waits until one has been there for longer than a replacement can take, as another process may be using it.
func (f *firewall) removeLeftovers(ctx context.Context, now time.Time) error {
	e := f.engine
	all, err := e.api.ContainerList(ctx, container.ListOptions{
		All: true, Filters: filters.NewArgs(filters.Arg("label", firewallLabel+"="+f.owner)),
	})
	if err != nil {
		return e.explain("list the firewall's containers", err)
	}
	isScratch := func(name string) bool { return strings.HasPrefix(name, "/"+scratchPrefix(f.owner)) }
	leftovers := map[string]time.Time{}
	for _, c := range all {
		if !slices.ContainsFunc(c.Names, isScratch) {
			continue
		}
		firstSeen, known := f.leftovers[c.ID]
		if !known {
			firstSeen = now
		}
		leftovers[c.ID] = firstSeen
		if now.Sub(firstSeen) > firewallTimeout {
			err = errors.Join(err, e.removeContainer(ctx, c.ID))
		}
	}
	f.leftovers = leftovers
	return err
}
