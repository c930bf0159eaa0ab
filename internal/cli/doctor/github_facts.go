package doctor

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew/internal/github/access"
	"github.com/pitcrew/pitcrew/internal/github/scaleset"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/profile"
)

// siteFacts is what GitHub says of a site.
type siteFacts struct {
	Site
	signInErr error
	stamp     *scaleset.Stamp
	// The rest is empty unless it has signed in.
	expires time.Time
	public  result[bool]
	runner  string // the current runner's version; empty if unknown
	groups  []groupFacts
}

// groupFacts is what GitHub says of a runner group, and of the scale sets in it.
type groupFacts struct {
	name string        // empty for the default group
	id   result[int64] // zero if there is no such group
	// secretHolders names its profiles that may hold secrets.
	secretHolders []string
	// The rest is empty unless the group was found.
	policy    result[*scaleset.Policy] // nil if it is not listed
	selection result[scaleset.Selection]
	sessions  []sessionFacts
}

func gatherSite(ctx context.Context, site Site, instance string, manager func() managerFacts) siteFacts {
	f := siteFacts{Site: site}
	client := site.Client
	if client == nil {
		return f
	}
	f.signInErr = withTimeout(ctx, func(ctx context.Context) (struct{}, error) { return struct{}{}, client.SignIn(ctx) }).err
	f.stamp = client.FirstStamp()
	if f.signInErr != nil {
		return f
	}
	f.expires = client.TokenExpires()

	var calls sync.WaitGroup
	calls.Go(func() { f.runner = withTimeout(ctx, client.CurrentRunner).value })
	if client.At.Kind == access.Repository {
		calls.Go(func() { f.public = withTimeout(ctx, client.Public) })
	}
	f.groups = inParallel(byGroup(site.Specs), func(specs []profile.Spec) groupFacts {
		g := gatherGroup(ctx, client, groupOf(specs[0]))
		for _, spec := range specs {
			if slices.Contains(site.SecretHolders, spec.Name) {
				g.secretHolders = append(g.secretHolders, spec.Name)
			}
			session := sessionFacts{profile: spec.Name, set: plan.ScaleSetName(spec.Name, instance)}
			if g.id.value != 0 {
				session.findHolder(ctx, client, g.id.value, manager())
			}
			g.sessions = append(g.sessions, session)
		}
		return g
	})
	calls.Wait()
	return f
}

func groupOf(spec profile.Spec) string {
	if strings.EqualFold(spec.RunnerGroup, "default") {
		return ""
	}
	return spec.RunnerGroup
}

func byGroup(specs []profile.Spec) (groups [][]profile.Spec) {
	for _, spec := range specs {
		i := slices.IndexFunc(groups, func(g []profile.Spec) bool { return strings.EqualFold(groupOf(g[0]), groupOf(spec)) })
		if i < 0 {
			i = len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], spec)
	}
	return groups
}

func gatherGroup(ctx context.Context, client *access.Client, name string) groupFacts {
	g := groupFacts{name: name, id: result[int64]{value: scaleset.DefaultGroup}}
	if name != "" {
		g.id = withTimeout(ctx, func(ctx context.Context) (int64, error) {
			id, _, err := client.FindGroup(ctx, name)
			return id, err
		})
	}
	if g.id.value == 0 || client.At.Kind == access.Repository {
		return g
	}
	g.policy = withTimeout(ctx, func(ctx context.Context) (*scaleset.Policy, error) { return client.FindPolicy(ctx, name) })
	if p := g.policy.value; p != nil && p.Selective() {
		g.selection = withTimeout(ctx, func(ctx context.Context) (scaleset.Selection, error) { return client.Selection(ctx, p.ID) })
	}
	return g
}
