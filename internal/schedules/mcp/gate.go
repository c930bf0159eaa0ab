package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pitcrew/pitcrew/github/schedules"
	"github.com/pitcrew/pitcrew/internal/schedules/target"
)

// A gate keeps the tools to the allowed repositories. An operation gets the
// name that the gate checked, never the agent's spelling of it.
type gate struct {
	server  string
	allowed []target.Target // empty means all
}

func (g gate) names() string {
	var names []string
	for _, t := range g.allowed {
		if t.Name == "" {
			t.Name = "*"
		}
		names = append(names, t.String())
	}
	return strings.Join(names, ", ")
}

// admit returns what text names, or else the allowed repositories of an account that is not allowed whole.
func (g gate) admit(text string) (asked target.Target, admitted []string, err error) {
	asked, err = target.Parse(text)
	if err != nil {
		return asked, nil, fmt.Errorf("cannot work out the repository: %w", err)
	}
	if asked.Server != "" && asked.Server != g.server {
		return asked, nil, fmt.Errorf("the URL is at %s, and these tools work only at %s", asked.Server, g.server)
	}
	if len(g.allowed) == 0 || slices.ContainsFunc(g.allowed, func(t target.Target) bool { return t.Covers(asked) }) {
		return asked, []string{asked.String()}, nil
	}
	for _, t := range g.allowed {
		if asked.Covers(t) {
			admitted = append(admitted, t.String())
		}
	}
	if len(admitted) == 0 {
		return asked, nil, fmt.Errorf("%s is not allowed: these tools may use only %s", asked, g.names())
	}
	slices.Sort(admitted)
	return asked, slices.Compact(admitted), nil
}

// inRepository guards an operation on the one repository that field points at.
func inRepository[Request, Result any](g gate, do func(context.Context, Request) (Result, error), field func(*Request) *string) func(context.Context, Request) (Result, error) {
	return func(ctx context.Context, req Request) (none Result, _ error) {
		asked, _, err := g.admit(*field(&req))
		if err != nil {
			return none, err
		}
		if asked.Name == "" {
			return none, fmt.Errorf("%s is an account: name one of its repositories, as OWNER/NAME", asked)
		}
		*field(&req) = asked.String()
		return do(ctx, req)
	}
}

const repositoriesAtOnce = 8

// A survey is an operation that also takes a whole account.
type survey[Request, Result any] struct {
	do     func(context.Context, Request) (Result, error)
	target func(*Request) *string
	// add puts one repository's result into the whole.
	add      func(whole *Result, part Result)
	problems func(*Result) *[]schedules.Problem
}

// behind guards the survey. GitHub is not even asked about a repository that is not allowed.
func (s survey[Request, Result]) behind(g gate) func(context.Context, Request) (Result, error) {
	return func(ctx context.Context, req Request) (whole Result, _ error) {
		asked, names, err := g.admit(*s.target(&req))
		if err != nil {
			return whole, err
		}
		if asked.Narrow() {
			return whole, fmt.Errorf("the target is a whole repository or account, but the URL points to one workflow or run: write %s", asked)
		}
		parts := make([]Result, len(names))
		errs := make([]error, len(names))
		var group errgroup.Group
		group.SetLimit(repositoriesAtOnce)
		for i, name := range names {
			one := req
			*s.target(&one) = name
			group.Go(func() error {
				parts[i], errs[i] = s.do(ctx, one)
				return errs[i]
			})
		}
		if group.Wait() != nil && !slices.Contains(errs, nil) {
			return whole, errs[0]
		}
		problems := s.problems(&whole)
		for i, part := range parts {
			s.add(&whole, part)
			*problems = append(*problems, *s.problems(&part)...)
			if errs[i] != nil {
				*problems = append(*problems, schedules.Problem{Repository: names[i], Message: errs[i].Error()})
			}
		}
		return whole, nil
	}
}

// joined never returns nil, so that an empty list is not encoded as null, which means unknown.
func joined[T any](a, b []T) []T {
	if a == nil {
		a = []T{}
	}
	return append(a, b...)
}
