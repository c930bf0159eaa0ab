package docker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/docker/docker/api/types/image"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/profile"
)

const verifyTimeout = 10 * time.Minute

// verify runs the profile's checks in a worker image that has no tag yet. The image depends on the options and is
// tagged only after it passes, so the tag tells every process that it did. An image that fails is removed.
func (b *Backend) verify(ctx context.Context, req backend.ResolveRequest, name string, worker workerImage) error {
	if len(b.settings.verify) == 0 || len(tagsIn(worker.tags, workerRepo)) > 0 {
		return nil
	}
	_, err := b.engine.verifications.do(ctx, worker.id, func() (struct{}, error) {
		for i, command := range b.settings.verify {
			if req.Progress != nil {
				req.Progress(fmt.Sprintf("verifying %s: command %d of %d", name, i+1, len(b.settings.verify)))
			}
			if err := b.runVerifyCommand(ctx, req, worker.id, command); err != nil {
				if ctx.Err() == nil {
					// If it stays, it stays untagged, and the next attempt finds it.
					_, _ = b.engine.api.ImageRemove(ctx, worker.id, image.RemoveOptions{})
				}
				return struct{}{}, fmt.Errorf("verify: %q did not pass in the image %s: %w", command, name, err)
			}
		}
		return struct{}{}, nil
	})
	return err
}

// runVerifyCommand runs a command as a worker would run its preinstall hook, but with no sidecar, pooled devices
// or caches.
func (b *Backend) runVerifyCommand(ctx context.Context, req backend.ResolveRequest, imageID, command string) (err error) {
	e, s := b.engine, b.settings
	s.sidecar = nil
	info, err := e.cachedInfo(ctx)
	if err != nil {
		return err
	}
	// The hook then fails, so that the container ends even if this process has.
	spec := profile.Spec{Preinstall: profile.Hook{Script: "/bin/sh -ec " + inert.ShellWord(command) + "; echo " + preparedMark + "; exit 1"}}
	config := s.config(backend.Request{Image: imageID, Spec: spec})
	name := e.scratchName(req.Owner)
	config.Labels = nil

	network, err := b.confinedNetwork(ctx, req)
	if err != nil {
		return err
	}
	host := s.hostConfig(req.Spec.Resources, info)
	network.join(host)

	graceCtx, cancelGrace := withGrace(ctx)
	defer cancelGrace()
	defer func() { err = errors.Join(err, e.removeContainer(graceCtx, name)) }()
	id, err := b.createContainer(ctx, name, config, host)
	if err != nil {
		return err
	}
	w := newHandle(id, name)
	conn, err := e.startAttached(ctx, w, true)
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, verifyTimeout)
	defer cancel()
	context.AfterFunc(limited, conn.Close)

	var input string
	if s.waitsForEnv(spec) {
		input = encodeEnv(s.env)
	}
	if sendAndAwaitMark(conn, input, preparedMark) == nil {
		return nil
	}
	code, err := e.waitExit(limited, w)
	switch {
	case ctx.Err() == nil && limited.Err() != nil:
		return fmt.Errorf("it ran for more than %v%s", verifyTimeout, e.outputTail(ctx, w))
	case err != nil:
		return err
	}
	return fmt.Errorf("it exited with status %d%s", code, e.outputTail(ctx, w))
}
