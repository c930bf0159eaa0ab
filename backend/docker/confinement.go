package docker

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/docker/docker/client"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/profile/allow"
)

var _ backend.ConfinementChecker = (*Backend)(nil)

// confinement is what a spec's network adds to its Resolved.
type confinement struct{ fingerprint, warnings []string }

// resolveConfinement sets up a pool's network, so that a profile that cannot be confined fails before its first
// job.
func (b *Backend) resolveConfinement(ctx context.Context, req backend.ResolveRequest) (confinement, error) {
	pool := poolID{req.Spec.Name, req.Scope}
	p, err := b.settings.policyFor(req.Spec, req.Scope)
	if err != nil {
		return confinement{}, err
	}
	if p == nil {
		return confinement{warnings: b.settings.ignoredAllow(req.Spec.Allow)}, b.engine.forgetPools(ctx, req.Owner, func(id poolID) bool { return id == pool })
	}

	c := confinement{fingerprint: []string{policyLabel, p.label()}}
	err = b.withNetwork(ctx, req, *p, func(f *firewall, n *workerNetwork) {
		f.wanted[pool] = n.bridge
		c.warnings = f.names.warnings(*p)
	})
	return c, err
}

// ignoredAllow warns of a list that has no effect.
func (s workerSettings) ignoredAllow(entries []string) []string {
	list, _ := allow.Parse(entries) // it has been checked
	if s.network == "" || len(list.Entries) == 0 {
		return nil
	}
	return []string{"allow has no effect, because PitCrew does not confine a network set in docker.network: remove allow or docker.network"}
}

// poolOf returns the pool that a worker's request belongs to.
func poolOf(req backend.Request) backend.ResolveRequest {
	return backend.ResolveRequest{Owner: req.Owner, Scope: req.Scope, Spec: req.Spec}
}

// confinedNetwork returns the network of a pool's containers, with its rules in force. It is nil if the pool is not confined.
func (b *Backend) confinedNetwork(ctx context.Context, req backend.ResolveRequest) (n *workerNetwork, err error) {
	p, err := b.settings.policyFor(req.Spec, req.Scope)
	if p == nil {
		return nil, err
	}
	err = b.withNetwork(ctx, req, *p, func(_ *firewall, found *workerNetwork) { n = found })
	return n, err
}

// CheckConfinement implements [backend.ConfinementChecker]. It reads the rules back from the kernel, with a container of its own.
func (b *Backend) CheckConfinement(ctx context.Context, req backend.ResolveRequest) error {
	p, err := b.settings.policyFor(req.Spec, req.Scope)
	if p == nil {
		return err
	}
	imageID, err := b.firewallImage(ctx, req)
	if err != nil {
		return err
	}
	all, err := b.engine.listNetworks(ctx, req.Owner)
	if err != nil {
		return err
	}
	n := all.find(*p)
	if n == nil {
		// A running manager removes a network that its own config has stopped using, even just after Resolve.
		n, err = b.confinedNetwork(ctx, req)
		if err != nil {
			return err
		}
	}
	const script = `exec 2>&1
for hook in input forward; do
	case $(nft list chain inet "$1" $hook) in
	*"hook $hook"*"jump $2"*"goto refuse"*) ;;
	*) echo "the chain $hook of the table $1 does not hold the network's rules"; exit 1 ;;
	esac
done`
	if err := b.engine.runOnHostNetwork(ctx, req.Owner, imageID, script, tableName(req.Owner), allowChain(*n)); err != nil {
		return fmt.Errorf("the rules of the network %s are not active: %w", n.name, err)
	}
	return nil
}

// withNetwork calls use with the locked firewall and a policy's network, once its rules are in force.
// If that takes an image with nft, it gets one without the lock, so that a pull holds up no other pool.
func (b *Backend) withNetwork(ctx context.Context, req backend.ResolveRequest, p policy, use func(*firewall, *workerNetwork)) error {
	f := b.engine.firewallOf(req.Owner)
	run := func(imageID string) error {
		checksBefore := f.checksBegun.Load()
		if err := f.lock.Acquire(ctx, 1); err != nil {
			return err
		}
		defer f.unlock()
		ctx, cancel := context.WithTimeout(ctx, firewallTimeout)
		defer cancel()
		n, err := f.ensureNetwork(ctx, p, imageID, checksBefore)
		if err != nil {
			return err
		}
		use(f, n)
		return nil
	}
	err := run("")
	if errors.Is(err, errNeedsImage) {
		var imageID string
		imageID, err = b.firewallImage(ctx, req)
		if err == nil {
			err = run(imageID)
		}
	}
	if err == nil || ctx.Err() != nil || client.IsErrConnectionFailed(err) {
		return err
	}
	return confineError{err}
}

// confineError is a failure of the firewall, with the ways out.
type confineError struct{ cause error }

func (c confineError) Unwrap() []error { return []error{backend.ErrCannotConfine, c.cause} }

// Error keeps any output last, where readers of errors look for it.
func (c confineError) Error() string {
	text := strings.ReplaceAll(c.cause.Error(), "\n", "; ")
	return fmt.Sprintf("%v, so no worker starts. To run them unconfined, set `allow: everything` in the profile. The cause: %s", backend.ErrCannotConfine, text)
}
