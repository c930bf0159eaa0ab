package docker

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"golang.org/x/sync/semaphore"

	"github.com/pitcrew/pitcrew/internal/timing"
)

// firewallTimeout bounds one change to a firewall, once its image is there.
const firewallTimeout = 2 * time.Minute

// A firewall is what this process knows about an owner's networks and their nftables table. It checks that against
// the engine, as doctor and init act for the same owner from other processes.
type firewall struct {
	engine  *engine
	owner   string
	started time.Time
	// checksBegun numbers the checks that the rules are in force.
	checksBegun atomic.Int64

	// lock is held, across calls to the engine, to use the fields below.
	lock *semaphore.Weighted
	// wanted holds each pool's bridge.
	wanted map[poolID]string
	// joined holds the time when a container was last sent to each bridge.
	joined map[string]time.Time
	names  lookupResults
	// loaded is the id of the container that was last seen to have loaded its rules.
	loaded string
	// image is the id of that container's image.
	image string
	// distrusted is the id of a container whose replacement could not load the rules. A container
	// checks the host only as it starts, so that this one runs no longer shows that the rules work.
	distrusted string
	// leftovers holds the time when each container under a scratch name was first seen.
	leftovers map[string]time.Time
	// managed is the id of the last container that this process made or maintained. Close may remove it.
	managed string
	// maintained is the time of the last upkeep.
	maintained time.Time
	// passed is the last check, if it passed and nothing has been changed since.
	passed passedCheck
}

// A passedCheck found the rules of these networks in force.
type passedCheck struct {
	number   int64
	networks networkList
}

// A poolID is a profile at a scope.
type poolID struct{ profile, scope string }

func (e *engine) firewallOf(owner string) *firewall {
	known, _ := e.firewalls.LoadOrStore(owner, &firewall{
		engine: e, owner: owner, started: time.Now(), lock: semaphore.NewWeighted(1),
		wanted: map[poolID]string{}, joined: map[string]time.Time{},
	})
	return known.(*firewall)
}

// lockFirewall returns an owner's firewall for a change. The caller must unlock it.
func (e *engine) lockFirewall(ctx context.Context, owner string) (*firewall, error) {
	f := e.firewallOf(owner)
	if err := f.lock.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	f.passed = passedCheck{}
	return f, nil
}

func (f *firewall) unlock() { f.lock.Release(1) }

// errNeedsImage means that something must be made, and no image with nft was given.
var errNeedsImage = errors.New("the engine has no image that contains nft")

// ensureNetwork returns a policy's network once its rules are in force. That takes two
// calls if nothing has changed. Otherwise it needs an imageID.
//
// Callers that wait for the lock together share one check. checksBefore is how many had begun
// when the caller arrived. It trusts none of those, as the rules may have gone since.
func (f *firewall) ensureNetwork(ctx context.Context, p policy, imageID string, checksBefore int64) (*workerNetwork, error) {
	if n := f.passed.networks.find(p); n != nil && f.passed.number > checksBefore {
		f.joined[n.bridge] = time.Now()
		return n, nil
	}
	f.passed = passedCheck{}
	number := f.checksBegun.Add(1)
	all, err := f.engine.listNetworks(ctx, f.owner)
	if err != nil {
		return nil, err
	}
	if all.find(p) == nil {
		if imageID == "" {
			return nil, errNeedsImage
		}
		all, err = f.engine.addNetwork(ctx, all, p, imageID)
		if err != nil {
			return nil, err
		}
	}
	n := all.find(p)
	f.joined[n.bridge] = time.Now()
	if err := f.ensureRules(ctx, all, imageID); err != nil {
		return nil, err
	}
	f.passed = passedCheck{number, all}
	return n, nil
}

// rules returns the table for the owner's networks. It looks up any allowed name that is new.
func (f *firewall) rules(ctx context.Context, all networkList) ruleset {
	f.names = f.names.updated(ctx, all.own, false)
	opened := map[string][]allowRule{}
	for _, n := range all.own {
		opened[n.bridge] = allowRules(n.policy, f.names.addresses(n.policy, all.gateway))
	}
	return rulesFor(all, opened)
}

// ensureRules returns once the owner's container runs, and has loaded the rules of all the owner's networks.
// The old rules stay in force until the new ones replace them.
func (f *firewall) ensureRules(ctx context.Context, all networkList, imageID string) error {
	const attempts = 5
	var lastErr error
	for attempt := range attempts {
		timing.Sleep(ctx, time.Duration(attempt)*100*time.Millisecond)
		c, changed, err := f.containerFor(ctx, f.rules(ctx, all), imageID)
		if err != nil {
			return err
		}
		if !changed && c.id == f.loaded {
			return nil
		}
		lastErr = f.engine.awaitRules(ctx, f.owner, c)
		if lastErr != nil && f.stillNamed(ctx, c) {
			return errors.Join(lastErr, f.engine.removeContainer(ctx, c.id))
		}
		// Another process may have replaced the container meanwhile, or added a network that these rules block.
		latest, err := f.engine.listNetworks(ctx, f.owner)
		if err != nil {
			return err
		}
		if lastErr == nil && c.rules == f.rules(ctx, latest).digest() {
			f.loaded = c.id
			f.image = c.image
			return nil
		}
		all = latest
	}
	return errors.Join(errors.New("another process keeps changing "+firewallName(f.owner)), lastErr)
}

// stillNamed reports whether c is still the owner's container. It assumes so if the engine does not answer.
func (f *firewall) stillNamed(ctx context.Context, c firewallContainer) bool {
	now, err := f.engine.inspectFirewall(ctx, f.owner)
	return err != nil || (c.id != "" && now.id == c.id && !now.removing())
}

// containerFor returns the owner's container, which it first replaces unless it runs with these rules.
func (f *firewall) containerFor(ctx context.Context, rules ruleset, imageID string) (c firewallContainer, changed bool, err error) {
	e := f.engine
	c, err = e.inspectFirewall(ctx, f.owner)
	upToDate := c.running() && c.rules == rules.digest() && c.id != f.distrusted
	if err != nil || upToDate {
		return c, false, err
	}
	if imageID == "" {
		return c, false, errNeedsImage
	}
	if c.running() {
		err = f.replace(ctx, c, rules, imageID)
	} else {
		err = f.recreate(ctx, c, rules, imageID)
	}
	if err != nil {
		return c, false, err
	}
	c, err = e.inspectFirewall(ctx, f.owner)
	f.managed = c.id
	return c, true, err
}

// recreate makes the owner's container, in place of any that is not running.
// It is no error that another process has just done so.
func (f *firewall) recreate(ctx context.Context, stopped firewallContainer, rules ruleset, imageID string) error {
	e := f.engine
	name := firewallName(f.owner)
	if stopped.id != "" {
		if err := e.removeContainer(ctx, stopped.id); err != nil {
			return e.explain("remove "+name, err)
		}
	}
	graceCtx, cancel := withGrace(ctx)
	defer cancel()
	_, err := e.createFirewall(graceCtx, name, f.owner, imageID, rules)
	if cerrdefs.IsConflict(err) {
		return nil
	}
	return err
}

// knownImage returns the id of an image that has served this firewall and is still on the engine, or "".
func (f *firewall) knownImage(ctx context.Context, all networkList, c firewallContainer) string {
	if c.id != "" {
		return c.image
	}
	candidates := []string{f.image}
	for _, n := range all.own {
		candidates = append(candidates, n.firewallImage)
	}
	for _, id := range candidates {
		if _, err := f.engine.api.ImageInspect(ctx, id); err == nil {
			return id
		}
	}
	return ""
}

// unused reports whether no pool of this process wants a network, and no worker is on its way there.
func (f *firewall) unused(n workerNetwork, now time.Time) bool {
	const grace = 30 * time.Second
	joined, isKnown := f.joined[n.bridge]
	switch {
	case slices.Contains(slices.Collect(maps.Values(f.wanted)), n.bridge):
		return false
	case isKnown:
		return now.Sub(joined) > grace
	}
	// A network that is newer than this process belongs to another. And soon after the start, not every pool has
	// asked for its network yet.
	return n.created.Before(f.started) && now.Sub(f.started) > grace
}

// removeNetworks removes those that chosen picks and that no container is on. It returns the rest.
func (f *firewall) removeNetworks(ctx context.Context, all networkList, chosen func(workerNetwork) bool) (networkList, error) {
	var faults []error
	all.own = slices.DeleteFunc(slices.Clone(all.own), func(n workerNetwork) bool {
		if !chosen(n) {
			return false
		}
		err := f.engine.api.NetworkRemove(ctx, n.id)
		if err == nil || cerrdefs.IsNotFound(err) {
			delete(f.joined, n.bridge)
			return true
		}
		if !strings.Contains(err.Error(), "active endpoints") {
			faults = append(faults, f.engine.explain("remove the network "+n.name, err))
		}
		return false
	})
	return all, errors.Join(faults...)
}
