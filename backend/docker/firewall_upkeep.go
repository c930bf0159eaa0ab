package docker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
)

const (
	// maintainEvery lets the backends on one engine, which are each listed once a minute, share a check.
	maintainEvery = 45 * time.Second
	// maintainTimeout leaves a listing time to answer.
	maintainTimeout = 20 * time.Second
	// firewallLife is the age at which a firewall's container is replaced, as it reads the host's name servers only once.
	firewallLife = time.Hour
)

// maintainFirewall updates the addresses of allowed names, removes unused networks, and replaces a firewall's
// container that is old or has stopped. It ignores a failure, as the listing that calls it is still correct. The
// next upkeep tries again, and no worker starts meanwhile unless the rules are in force.
func (b *Backend) maintainFirewall(ctx context.Context, owner string, workers []container.Summary) {
	_, inUse := b.engine.firewalls.Load(owner)
	if !inUse && !slices.ContainsFunc(workers, func(c container.Summary) bool { return c.Labels[networkLabel] != "" }) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, maintainTimeout)
	defer cancel()
	f, err := b.engine.lockFirewall(ctx, owner)
	if err != nil {
		return
	}
	defer f.unlock()
	if time.Since(f.maintained) < maintainEvery {
		return
	}
	f.maintained = time.Now()
	_ = f.maintain(ctx, time.Now())
}

func (f *firewall) maintain(ctx context.Context, now time.Time) error {
	e := f.engine
	all, err := e.listNetworks(ctx, f.owner)
	if err != nil {
		return err
	}
	c, err := e.inspectFirewall(ctx, f.owner)
	if err != nil || (len(all.own) == 0 && c.id == "") {
		return err
	}
	imageID := f.knownImage(ctx, all, c)
	if imageID == "" {
		return errNeedsImage
	}
	all, removeErr := f.removeNetworks(ctx, all, func(n workerNetwork) bool { return f.unused(n, now) })
	if len(all.own) == 0 {
		return errors.Join(removeErr, f.unload(ctx, c, imageID))
	}
	f.names = f.names.updated(ctx, all.own, true)
	var replaceErr error
	if c.running() && now.Sub(c.started) > firewallLife && c.id != f.distrusted {
		replaceErr = f.replace(ctx, c, f.rules(ctx, all), imageID)
	}
	err = f.ensureRules(ctx, all, imageID)
	if err == nil {
		f.managed = f.loaded
	}
	return errors.Join(removeErr, replaceErr, err, f.removeLeftovers(ctx, now))
}

// unload removes the container and the table of an owner who has no network left.
func (f *firewall) unload(ctx context.Context, c firewallContainer, imageID string) error {
	if c.id != "" {
		if err := f.engine.removeContainer(ctx, c.id); err != nil {
			return f.engine.explain("remove "+firewallName(f.owner), err)
		}
	}
	// Adding the table first avoids an error if it is already gone.
	if err := f.engine.runOnHostNetwork(ctx, f.owner, imageID, `nft "add table inet $1; delete table inet $1"`, tableName(f.owner)); err != nil {
		return f.engine.explain("delete the nftables table "+tableName(f.owner), err)
	}
	// Another process may have made a network meanwhile, and loaded its rules too early.
	all, err := f.engine.listNetworks(ctx, f.owner)
	if err != nil || len(all.own) == 0 {
		return err
	}
	return f.ensureRules(ctx, all, imageID)
}

// forgetPools allows the networks of some of an owner's pools to be removed once they are empty.
func (e *engine) forgetPools(ctx context.Context, owner string, chosen func(poolID) bool) error {
	if _, inUse := e.firewalls.Load(owner); !inUse {
		return nil
	}
	f, err := e.lockFirewall(ctx, owner)
	if err != nil {
		return err
	}
	defer f.unlock()
	maps.DeleteFunc(f.wanted, func(id poolID, _ string) bool { return chosen(id) })
	return nil
}

// pruneNetworks forgets the pools of a profile that was removed. When all of an owner's profiles are removed, it
// removes the networks, the rules and the images that were fetched to load them.
func (b *Backend) pruneNetworks(ctx context.Context, req backend.PruneRequest) error {
	e := b.engine
	if len(req.Keep) > 0 {
		return nil
	}
	err := e.forgetPools(ctx, req.Owner, func(id poolID) bool { return req.Profile == "" || id.profile == req.Profile })
	if err != nil || req.Profile != "" {
		return err
	}
	all, err := e.listNetworks(ctx, req.Owner)
	if err != nil {
		return err
	}
	c, err := e.inspectFirewall(ctx, req.Owner)
	if err != nil || (len(all.own) == 0 && c.id == "") {
		return err
	}

	f, err := e.lockFirewall(ctx, req.Owner)
	if err != nil {
		return err
	}
	defer f.unlock()
	imageID := f.knownImage(ctx, all, c)
	if imageID == "" {
		imageID, err = b.firewallImage(ctx, backend.ResolveRequest{Owner: req.Owner})
		if err != nil {
			return e.explain("delete the nftables table "+tableName(req.Owner), err)
		}
	}
	left, err := f.removeNetworks(ctx, all, func(workerNetwork) bool { return true })
	if err != nil {
		return err
	}
	if len(left.own) > 0 {
		return fmt.Errorf("the network %s and its rules were not removed, because a container still uses the network: remove that container", left.own[0].name)
	}
	err = f.unload(ctx, c, imageID)
	if err != nil || all.others > 0 {
		return err
	}
	images := []string{imageID}
	for _, n := range all.own {
		images = append(images, n.firewallImage)
	}
	return e.removeUnusedImages(ctx, req, images)
}

// closeFirewalls removes the containers that this process made or maintained, where no worker needs them.
// Their rules stay loaded. One that it cannot remove does no harm, and goes at teardown.
func (e *engine) closeFirewalls() {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	for owner := range e.firewalls.Range {
		f, err := e.lockFirewall(ctx, owner.(string))
		if err != nil {
			return
		}
		if f.managed != "" && !f.mayHaveWorkers(ctx) {
			_ = e.removeContainer(ctx, f.managed)
		}
		f.unlock()
	}
}

func (f *firewall) mayHaveWorkers(ctx context.Context) bool {
	workers, err := f.engine.api.ContainerList(ctx, container.ListOptions{
		All: true, Filters: filters.NewArgs(filters.Arg("label", dockerhost.OwnerLabel+"="+f.owner)),
	})
	return err != nil || slices.ContainsFunc(workers, func(c container.Summary) bool { return c.Labels[networkLabel] != "" })
}
