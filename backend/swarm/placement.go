package swarm

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/swarm"

	"github.com/pitcrew/pitcrew/profile"
)

// Size returns the CPUs and memory of the ready, active nodes that the constraints allow.
func (b *Backend) Size(ctx context.Context) (profile.Quantities, error) {
	nodes, err := b.usableNodes(ctx)
	if err != nil {
		return nil, err
	}
	var nanoCPUs, memory int64
	for _, node := range nodes {
		nanoCPUs += node.Description.Resources.NanoCPUs
		memory += node.Description.Resources.MemoryBytes
	}
	return profile.Quantities{profile.CPUs: float64(nanoCPUs) / 1e9, profile.Memory: float64(memory)}, nil
}

func (b *Backend) usableNodes(ctx context.Context) ([]swarm.Node, error) {
	nodes, err := b.cluster.nodes(ctx)
	return slices.DeleteFunc(nodes, func(node swarm.Node) bool {
		available := node.Status.State == swarm.NodeStateReady && node.Spec.Availability == swarm.NodeAvailabilityActive
		return !available || !b.settings.placement.allows(node)
	}), err
}

// A placement is the constraints that a node must all meet. Swarm places by
// them, but has no call that says which nodes they allow.
type placement []constraint

type constraint struct{ key, operator, value string }

// constraintSyntax is what Swarm accepts. It would take any key, and match no node by an unknown one.
var constraintSyntax = regexp.MustCompile(`(?i)^\s*(node\.(?:id|hostname|ip|role|platform\.os|platform\.arch)|(?:node|engine)\.labels\.[\w.-]+)` +
	`\s*(==|!=)\s*([\w:.*()?+[\]\\^$|/-][\w\s:.*()?+[\]\\^$|/-]*?)\s*$`)

func parsePlacement(texts []string) (placement, error) {
	p := placement{{"node.platform.os", "==", "linux"}}
	var problems []error
	for _, text := range texts {
		if parts := constraintSyntax.FindStringSubmatch(text); parts != nil {
			p = append(p, constraint{parts[1], parts[2], parts[3]})
			continue
		}
		problems = append(problems, fmt.Errorf("swarm.constraints has %q: write KEY==VALUE or KEY!=VALUE, with no quotes, where KEY is "+
			"node.id, node.hostname, node.ip, node.role, node.platform.os, node.platform.arch, node.labels.NAME or engine.labels.NAME", text))
	}
	return p, errors.Join(problems...)
}

func (p placement) texts() []string {
	texts := make([]string, len(p))
	for i, c := range p {
		texts[i] = c.key + c.operator + c.value
	}
	return texts
}

func (p placement) allows(node swarm.Node) bool {
	return !slices.ContainsFunc(p, func(c constraint) bool { return c.matches(node) != (c.operator == "==") })
}

// matches ignores case, except in a label's name.
func (c constraint) matches(node swarm.Node) bool {
	var actual string
	switch key := strings.ToLower(c.key); key {
	case "node.id":
		actual = node.ID
	case "node.hostname":
		actual = node.Description.Hostname
	case "node.role":
		actual = string(node.Spec.Role)
	case "node.platform.os":
		actual = node.Description.Platform.OS
	case "node.platform.arch":
		actual = node.Description.Platform.Architecture
	case "node.ip":
		actual = node.Status.Addr
		if subnet, err := netip.ParsePrefix(c.value); err == nil {
			address, err := netip.ParseAddr(actual)
			return err == nil && subnet.Contains(address)
		}
	default:
		labels := node.Spec.Labels
		if strings.HasPrefix(key, "engine.") {
			labels = node.Description.Engine.Labels
		}
		actual = labels[strings.SplitN(c.key, ".", 3)[2]]
	}
	return strings.EqualFold(actual, c.value)
}
