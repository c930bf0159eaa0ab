package scaleset

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// DefaultGroup is the id of every scope's default runner group.
const DefaultGroup = 1

const setsPath = "_apis/runtime/runnerscalesets"

func setPath(id int64) string { return setsPath + "/" + strconv.FormatInt(id, 10) }

// Set is a scale set.
type Set struct {
	ID       int64    `json:"id,omitzero"`
	Name     string   `json:"name"`
	GroupID  int64    `json:"runnerGroupId"`
	Labels   []Label  `json:"labels,omitempty"`
	Settings Settings `json:"RunnerSetting"`
}

// Label is one of a set's labels.
type Label struct {
	Type string `json:"type"`
	Name string `json:"name"`
}

// Settings apply to a set's runners.
type Settings struct {
	DisableUpdate bool `json:"disableUpdate"`
}

func (s Set) complete() bool { return s.ID > 0 }

// FindGroup returns the id of the runner group of that name.
func (c *Client) FindGroup(ctx context.Context, name string) (id int64, found bool, err error) {
	type group struct {
		ID   int64
		Name string
	}
	g, found, err := find(ctx, c, serviceCall{
		op: "find the runner group", method: http.MethodGet, path: "_apis/runtime/runnergroups/",
		query: url.Values{"groupName": {name}},
	}, func(g group) bool { return strings.EqualFold(g.Name, name) })
	return g.ID, found, unlessGone(err)
}

// FindSet returns the group's set of that name.
func (c *Client) FindSet(ctx context.Context, group int64, name string) (set Set, found bool, err error) {
	return find(ctx, c, serviceCall{
		op: "find the scale set", method: http.MethodGet, path: setsPath,
		query: url.Values{"runnerGroupId": {strconv.FormatInt(group, 10)}, "name": {name}},
	}, func(s Set) bool { return s.complete() && strings.EqualFold(s.Name, name) })
}

// CreateSet returns the set as the server made it, or ErrTaken.
func (c *Client) CreateSet(ctx context.Context, set Set) (Set, error) {
	return decode[Set](c.service(ctx, serviceCall{op: "create the scale set", method: http.MethodPost, path: setsPath, body: set}))
}

// UpdateSet applies the set's settings. GitHub ignores a change of labels.
func (c *Client) UpdateSet(ctx context.Context, set Set) error {
	_, err := c.service(ctx, serviceCall{
		op: "update the scale set", method: http.MethodPatch, path: setPath(set.ID),
		body: Set{Name: set.Name, GroupID: set.GroupID, Settings: set.Settings},
	})
	return err
}

// DeleteSet removes a set, if it exists. It may return ErrBusy.
func (c *Client) DeleteSet(ctx context.Context, id int64) error {
	return removed(c.service(ctx, serviceCall{op: "delete the scale set", method: http.MethodDelete, path: setPath(id)}))
}

// removed takes only a 204 or "gone" as proof of a removal. GitHub sends empty
// 200s during incidents, and a worker is destroyed on the strength of this answer.
func removed(a answer, err error) error {
	if err == nil && a.status != http.StatusNoContent {
		return incomplete(a.op)
	}
	return unlessGone(err)
}

func unlessGone(err error) error {
	if errors.Is(err, ErrGone) {
		return nil
	}
	return err
}
