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
	signIn error
	stamp  *scaleset.Stamp
	// The rest is empty unless it has signed in.
	expires time.Time
	public  fact[bool]
	runner  string // the version on offer; empty if unknown
	groups  []groupFacts
}

// groupFacts is what GitHub says of a runner group, and of the scale sets in it.
type groupFacts struct {
	name string      // empty for the default group
	id   fact[int64] // zero if there is no such group
	// The rest is empty unless the group was found.
	policy    fact[*scaleset.Policy] // nil if it is not listed
	selection fact[scaleset.Selection]
	sessions  []sessionFacts
}

func visit(ctx context.Context, site Site, instance string, manager func() managerFacts) siteFacts {
	f, client := siteFacts{Site: site}, site.Client
	if client == nil {
		return f
	}
	f.signIn = learn(ctx, func(ctx context.Context) (struct{}, error) { return struct{}{}, client.SignIn(ctx) }).err
	if f.stamp = client.FirstStamp(); f.signIn != nil {
		return f
	}
	f.expires = client.TokenExpires()

	var asking sync.WaitGroup
	asking.Go(func() { f.runner = learn(ctx, client.CurrentRunner).value })
	if client.At.Kind == access.Repository {
		asking.Go(func() { f.public = learn(ctx, client.Public) })
	}
	f.groups = each(byGroup(site.Specs), func(specs []profile.Spec) groupFacts {
		g := visitGroup(ctx, client, groupOf(specs[0]))
		for _, spec := range specs {
			session := sessionFacts{profile: spec.Name, set: plan.ScaleSetName(spec.Name, instance)}
			if g.id.value != 0 {
				session.find(ctx, client, g.id.value, manager())
			}
			g.sessions = append(g.sessions, session)
		}
		return g
	})
	asking.Wait()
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
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], spec)
	}
	return groups
}

func visitGroup(ctx context.Context, client *access.Client, name string) groupFacts {
	g := groupFacts{name: name, id: fact[int64]{value: scaleset.DefaultGroup}}
	if name != "" {
		g.id = learn(ctx, func(ctx context.Context) (int64, error) {
			id, _, err := client.FindGroup(ctx, name)
			return id, err
		})
	}
	if g.id.value == 0 || client.At.Kind == access.Repository {
		return g
	}
	g.policy = learn(ctx, func(ctx context.Context) (*scaleset.Policy, error) { return client.FindPolicy(ctx, name) })
	if p := g.policy.value; p != nil && p.Selective() {
		g.selection = learn(ctx, func(ctx context.Context) (scaleset.Selection, error) { return client.Selection(ctx, p.ID) })
	}
	return g
}
