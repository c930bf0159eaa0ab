package scaleset

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/pitcrew/pitcrew/profile"
)

const opRegister Op = "register a runner"

const runnersPath = "_apis/distributedtask/pools/0/agents"

// Runner is a registration.
type Runner struct {
	ID    int64
	Name  string
	SetID int64 `json:"runnerScaleSetId"`
	// Status is a string, a number or absent, depending on the server.
	Status json.RawMessage
}

// Offline reports whether GitHub says in so many words that the runner is not connected.
func (r Runner) Offline() bool { return strings.EqualFold(string(r.Status), `"offline"`) }

type registered struct {
	Runner           Runner
	EncodedJITConfig string
}

func (r registered) complete() bool { return r.EncodedJITConfig != "" && r.Runner.ID > 0 }

// Register makes a runner and its JIT config. It returns ErrTaken if the name
// is in use, and ErrGone if the set is gone.
func (c *Client) Register(ctx context.Context, set int64, name string) (id int64, config profile.Secret, err error) {
	r, err := decode[registered](c.service(ctx, serviceCall{
		op: opRegister, method: http.MethodPost, path: setPath(set) + "/generatejitconfig",
		body: map[string]string{"name": name, "workFolder": "_work"},
	}))
	return r.Runner.ID, profile.NewSecret(r.EncodedJITConfig), err
}

// FindRunner returns the scope's runner of that name.
func (c *Client) FindRunner(ctx context.Context, name string) (runner Runner, found bool, err error) {
	return find(ctx, c, serviceCall{
		op: "find the runner", method: http.MethodGet, path: runnersPath, query: url.Values{"agentName": {name}},
	}, func(r Runner) bool { return strings.EqualFold(r.Name, name) })
}

// Runners lists all of the scope's runners.
func (c *Client) Runners(ctx context.Context) ([]Runner, error) {
	l, err := decode[list[Runner]](c.service(ctx, serviceCall{op: "list runners", method: http.MethodGet, path: runnersPath}))
	return l.Value, err
}

// RemoveRunner removes a runner, if it exists. It returns ErrBusy if it holds a job.
func (c *Client) RemoveRunner(ctx context.Context, id int64) error {
	return removed(c.service(ctx, serviceCall{
		op: "remove the runner", method: http.MethodDelete, path: runnersPath + "/" + strconv.FormatInt(id, 10),
	}))
}
