package docker

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"

	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
)

//go:embed firewall.sh
var firewallScript string

const (
	// confinedMark is what firewall.sh prints once the rules are loaded.
	confinedMark = "::pitcrew::confined"
	firewallPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
)

// A firewallContainer loads an owner's rules, and keeps them loaded for as long as it runs, even with no manager.
// So one inspect call shows that they are in force. A reboot ends the container and clears the rules.
type firewallContainer struct {
	id, image string
	// rules is the digest of what it loads.
	rules   string
	status  container.ContainerState
	started time.Time
}

func (c firewallContainer) running() bool { return c.status == container.StateRunning }

func (c firewallContainer) removing() bool { return c.status == container.StateRemoving }

func firewallName(owner string) string { return "pitcrew-firewall-" + shortCode(owner) }

// inspectFirewall returns the zero value if the owner has no such container.
func (e *engine) inspectFirewall(ctx context.Context, owner string) (firewallContainer, error) {
	name := firewallName(owner)
	found, err := e.api.ContainerInspect(ctx, name)
	switch {
	case cerrdefs.IsNotFound(err):
		return firewallContainer{}, nil
	case err != nil:
		return firewallContainer{}, e.explain("inspect "+name, err)
	case found.Config.Labels[firewallLabel] != owner:
		return firewallContainer{}, fmt.Errorf("the container %s does not belong to this manager", name)
	}
	started, _ := time.Parse(time.RFC3339Nano, found.State.StartedAt) // zero if it has not
	return firewallContainer{found.ID, found.Image, found.Config.Labels[rulesLabel], found.State.Status, started}, nil
}

// firewallConfig returns the config of a container that can change the host's firewall, and little else.
func firewallConfig(imageID, script string, args []string) (*container.Config, *container.HostConfig) {
	config := &container.Config{
		Image: imageID, User: "0:0", WorkingDir: "/", Env: []string{"PATH=" + firewallPath}, StopSignal: "SIGTERM",
		Entrypoint: []string{"/bin/sh", "-c", script, "pitcrew"}, Cmd: args,
		Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
	}
	return config, &container.HostConfig{
		NetworkMode: "host", UsernsMode: "host", ReadonlyRootfs: true,
		CapDrop: []string{"ALL"}, CapAdd: []string{"NET_ADMIN"}, SecurityOpt: []string{"no-new-privileges"},
		LogConfig: container.LogConfig{Type: "json-file", Config: map[string]string{"mode": "blocking", "max-size": "1m", "max-file": "2"}},
	}
}

// createFirewall makes a container for an owner's rules, and does not start it.
func (e *engine) createFirewall(ctx context.Context, name, owner, imageID string, rules ruleset) (id string, err error) {
	config, host := firewallConfig(imageID, firewallScript, append([]string{tableName(owner)}, rules...))
	config.Labels = map[string]string{firewallLabel: owner, rulesLabel: rules.digest()}
	created, err := e.api.ContainerCreate(ctx, config, host, nil, nil, name)
	if err != nil {
		return "", e.explain("create "+firewallName(owner), err)
	}
	return created.ID, nil
}

// errRulesNotLoaded means that firewall.sh ended without loading the rules.
var errRulesNotLoaded = errors.New("did not load its rules")

// awaitRules starts a container that has not been started, and returns once it has loaded its rules.
func (e *engine) awaitRules(ctx context.Context, owner string, c firewallContainer) error {
	w := newHandle(c.id, firewallName(owner))
	if !c.running() {
		if err := e.startContainer(ctx, w); err != nil {
			return err
		}
	}
	logs, err := e.api.ContainerLogs(ctx, c.id, container.LogsOptions{ShowStdout: true, Follow: true})
	if err != nil {
		return e.explain("read the output of "+w.name, err)
	}
	defer logs.Close()
	err = dockerhost.ReadFrames(logs, func(line []byte) bool { return string(bytes.TrimSpace(line)) != confinedMark })
	switch {
	case errors.Is(err, dockerhost.ErrStopped):
		return nil
	case err != nil:
		return e.explain("read the output of "+w.name, err)
	}
	return fmt.Errorf("%s %w%s", w.name, errRulesNotLoaded, e.outputTail(ctx, w))
}

// runOnHostNetwork runs shell text once, where it can use nft on the host's firewall.
func (e *engine) runOnHostNetwork(ctx context.Context, owner, imageID, script string, args ...string) (err error) {
	config, host := firewallConfig(imageID, script, args)
	name := e.scratchName(owner)
	graceCtx, cancel := withGrace(ctx)
	defer cancel()
	// By name, as a create whose answer is lost may have succeeded.
	defer func() { err = errors.Join(err, e.removeContainer(graceCtx, name)) }()
	created, err := e.api.ContainerCreate(graceCtx, config, host, nil, nil, name)
	if err != nil {
		return e.explain("run nft", err)
	}
	w := newHandle(created.ID, "nft")
	if err := e.startContainer(ctx, w); err != nil {
		return err
	}
	status, err := e.waitExit(ctx, w)
	if err == nil && status != 0 {
		return fmt.Errorf("nft exited with status %d%s", status, e.outputTail(ctx, w))
	}
	return err
}
