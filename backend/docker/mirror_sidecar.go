package docker

import (
	"context"
	"maps"

	"github.com/pitcrew/pitcrew/profile"
)

// sidecarEnv returns what sidecar.sh is sent. With the mirror, that includes the worker's address, on which its relay listens.
func (b *Backend) sidecarEnv(ctx context.Context, started startedWorker) (map[string]profile.Secret, error) {
	if started.layout.RelayNode == "" {
		return b.settings.sidecar.env, nil
	}
	found, err := b.engine.api.ContainerInspect(ctx, started.worker.id)
	if err != nil {
		return nil, b.engine.explainWorker("inspect", started.worker.name, err)
	}
	env := maps.Clone(b.settings.sidecar.env)
	for _, network := range found.NetworkSettings.Networks {
		env["PITCREW_RELAY"] = profile.NewSecret(network.IPAddress)
	}
	return env, nil
}
