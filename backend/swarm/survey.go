package swarm

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/docker/docker/api/types/swarm"

	"github.com/pitcrew/pitcrew/internal/doctor/survey"
	"github.com/pitcrew/pitcrew/profile"
)

// Survey gathers the facts for `pitcrew doctor`, and its result is no part of the
// stable API. It creates nothing.
func (b *Backend) Survey(ctx context.Context, spec profile.Spec) survey.Report {
	nodes, err := b.usableNodes(ctx)
	if err != nil {
		return survey.Report{Down: err}
	}
	report := survey.Report{Product: "the swarm's manager node", Unfit: refusal(spec.Resources)}
	if report.Unfit == nil && !slices.ContainsFunc(nodes, func(node swarm.Node) bool { return fits(spec.Resources, node) }) {
		report.Unfit = errors.New(noNode)
	}
	report.Image = survey.Image{
		Name: cmp.Or(spec.Image, DefaultImage), Where: "can be pinned",
		Unseen: errors.New("each node pulls its own copy of the image: run doctor on a node, with `backend: docker`, to look inside it"),
	}
	_, report.Image.Warnings, report.Image.Missing = b.cluster.pin(ctx, report.Image.Name, true)
	return report
}
