package scaleset

import (
	"cmp"
	"context"
	"net/url"
	"strconv"
	"strings"
)

// maxGroupPages bounds a listing that never ends.
const maxGroupPages = 50

// A Policy says whose jobs an organization's or an enterprise's runner group takes.
type Policy struct {
	ID                 int64
	Name               string
	Default, Inherited bool
	Visibility         string
	AllowsPublic       bool `json:"allows_public_repositories"`
	// Restricted reports that it takes the jobs of Workflows alone.
	Restricted bool     `json:"restricted_to_workflows"`
	Workflows  []string `json:"selected_workflows"`
}

// Selective reports whether the group takes the jobs of its Selection alone.
func (p Policy) Selective() bool { return p.Visibility == "selected" }

type policies struct {
	Groups []Policy `json:"runner_groups"`
}

func (p policies) complete() bool { return p.Groups != nil }

// FindPolicy returns the policy of the group of that name, or nil. Empty means the default group.
func (c *Client) FindPolicy(ctx context.Context, name string) (*Policy, error) {
	for page := 1; page <= maxGroupPages; page++ {
		listed, err := decode[policies](c.rest(ctx, restCall{
			op: "list the runner groups", path: c.config.Path + "/actions/runner-groups",
			query: url.Values{"per_page": {strconv.Itoa(PageSize)}, "page": {strconv.Itoa(page)}},
		}))
		for _, p := range listed.Groups {
			if (name == "" && p.Default && !p.Inherited) || strings.EqualFold(p.Name, name) {
				return &p, nil
			}
		}
		if len(listed.Groups) < PageSize {
			return nil, err
		}
	}
	return nil, nil
}

// A Selection is the repositories of an organization's group, or the organizations of an enterprise's.
type Selection struct {
	Total int
	// Names are those on the first page, and Public the public repositories among them.
	Names, Public []string
}

type selection struct {
	Total                       *int `json:"total_count"`
	Repositories, Organizations []struct {
		FullName string `json:"full_name"`
		Login    string
		Private  *bool
	}
}

func (s selection) complete() bool { return s.Total != nil }

// Selection returns what has been selected for a group.
func (c *Client) Selection(ctx context.Context, group int64) (Selection, error) {
	kind := "/repositories"
	if strings.HasPrefix(c.config.Path, "enterprises/") {
		kind = "/organizations"
	}
	listed, err := decode[selection](c.rest(ctx, restCall{
		op: "list who may use the runner group", path: c.config.Path + "/actions/runner-groups/" + strconv.FormatInt(group, 10) + kind,
		query: url.Values{"per_page": {strconv.Itoa(PageSize)}},
	}))
	if err != nil {
		return Selection{}, err
	}
	s := Selection{Total: *listed.Total}
	for _, member := range append(listed.Repositories, listed.Organizations...) {
		s.Names = append(s.Names, cmp.Or(member.FullName, member.Login))
		if member.Private != nil && !*member.Private {
			s.Public = append(s.Public, member.FullName)
		}
	}
	return s, nil
}
