package docker

import (
	"context"
	"fmt"

	"github.com/docker/docker/api/types/container"

	"github.com/pitcrew/pitcrew/backend"
)

// DefaultFirewallImage is the FirewallImage of options that name none.
const DefaultFirewallImage = "docker.io/library/debian:trixie-slim"

// firewallImage returns the id of an image that has nft, which it pulls or builds if need be.
// It is never a profile's own image, which a repository's file may choose.
func (b *Backend) firewallImage(ctx context.Context, req backend.ResolveRequest) (string, error) {
	// It is for the engine's own platform, and apt reaches its mirrors as it does for packages.
	native := *b
	native.settings.platform = nil
	native.settings.packages = []string{"nftables"}
	// Its only input is PitCrew's rules, so a copy that works is not refreshed.
	req.Refresh = false

	name := b.settings.firewallImage
	base, err := native.pinImage(ctx, name, req)
	if err != nil {
		return "", fmt.Errorf("docker.firewall_image: %w", err)
	}
	hasNft, err := native.imageHasNft(ctx, req.Owner, base.id)
	if err != nil {
		return "", b.engine.explain("look inside docker.firewall_image "+name, err)
	}
	if hasNft {
		return base.id, nil
	}
	built, err := native.addPackages(ctx, name, base, req)
	if err != nil {
		return "", b.engine.explain("docker.firewall_image "+name+" has no nft, and adding the package nftables failed", err)
	}
	return built.id, nil
}

func (b *Backend) imageHasNft(ctx context.Context, owner, imageID string) (found bool, err error) {
	e := b.engine
	if known, ok := e.hasNft.Load(imageID); ok {
		return known.(bool), nil
	}
	err = b.withScratch(ctx, owner, &container.Config{Image: imageID, Entrypoint: []string{"nft"}}, func(id string) error {
		found, err = e.hasProgram(ctx, id, firewallPath, "nft")
		return err
	})
	if err == nil {
		e.hasNft.Store(imageID, found)
	}
	return found, err
}
