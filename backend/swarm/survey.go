package swarm

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/docker/docker/api/types/swarm"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
	"github.com/pitcrew/pitcrew/profile"
)

// Survey implements [backend.Surveyor]. It creates nothing.
func (b *Backend) Survey(ctx context.Context, spec profile.Spec) backend.Survey {
	nodes, err := b.usableNodes(ctx)
	if err != nil {
		return backend.Survey{Down: err}
	}
	report := backend.Survey{Product: "the swarm's manager node", Unfit: dockerhost.CheckLimits(spec.Resources)}
	if report.Unfit == nil && !slices.ContainsFunc(nodes, func(node swarm.Node) bool { return fits(spec.Resources, node) }) {
		report.Unfit = errors.New(noNodeWarning)
	}
	report.Reach, report.Unconfinable = b.settings.describeReach(spec)
	report.Image = backend.ImageSurvey{
		Name: cmp.Or(spec.Image, DefaultImage), Where: "can be pinned",
		Unseen: errors.New("each node pulls its own copy of the image: run doctor on a node, with `backend: docker`, to look inside it"),
	}
	_, report.Image.Warnings, report.Image.Missing = b.cluster.pinImage(ctx, report.Image.Name, true)
	return report
}
