package resttest

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

// Dir starts the path of a workflow file.
const Dir = workflow.Dir + "/"

const active = "active"

// A listedWorkflow is GitHub's record of a workflow file of any branch.
type listedWorkflow struct {
	id               int64
	path, state      string
	created, updated time.Time
}

func (w *listedWorkflow) nodeID() string { return "W_" + strconv.FormatInt(w.id, 10) }

func (w *listedWorkflow) json() object {
	return object{
		"id": w.id, "node_id": w.nodeID(), "name": w.path, "path": w.path, "state": w.state,
		"created_at": stamp(w.created), "updated_at": stamp(w.updated),
	}
}

// syncWorkflows lists the new workflow files of a commit, and drops those that the default branch has lost.
func (r *Repo) syncWorkflows(c, oldHead *commit, at time.Time) {
	for _, p := range slices.Sorted(maps.Keys(c.files)) {
		dir, name := path.Split(p)
		if dir == Dir && workflow.IsFileName(name) && r.workflow(name) == nil {
			r.workflows = append(r.workflows, &listedWorkflow{r.server.newID(), p, active, at, at})
		}
	}
	if oldHead == nil {
		return
	}
	r.workflows = slices.DeleteFunc(r.workflows, func(w *listedWorkflow) bool {
		_, had := oldHead.files[w.path]
		_, has := r.head().files[w.path]
		return had && !has
	})
}

// workflow returns the one with a file name or id, or nil.
func (r *Repo) workflow(key string) *listedWorkflow {
	for _, w := range r.workflows {
		if w.path == Dir+key || strconv.FormatInt(w.id, 10) == key {
			return w
		}
	}
	return nil
}

// AddBuiltIn lists a workflow that has no file, at a path such as "dynamic/dependabot/updates".
func (r *Repo) AddBuiltIn(path string) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	r.workflows = append(r.workflows, &listedWorkflow{r.server.newID(), path, active, time.Now(), time.Now()})
}

// State returns the state of the workflow with a file name, or "" if there is none.
func (r *Repo) State(file string) string {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	return cmp.Or(r.workflow(file), &listedWorkflow{}).state
}

// SetState gives a workflow a state such as "disabled_inactivity", as of now.
func (r *Repo) SetState(file, state string) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	r.workflow(file).setState(state)
}

func (w *listedWorkflow) setState(state string) { w.state, w.updated = state, time.Now() }

func (s *Server) workflowRoutes() []route {
	const one = repoPath + "/actions/workflows/{workflow}"
	return []route{
		{"GET " + repoPath + "/actions/workflows", ActionsRead, func(r *request) reply {
			return paged(r, "workflows", r.repo.workflows, (*listedWorkflow).json)
		}},
		{"GET " + one, ActionsRead, withWorkflow(func(_ *request, w *listedWorkflow) reply { return ok(w.json()) })},
		{"GET " + one + "/runs", ActionsRead, withWorkflow(listRuns)},
		{"PUT " + one + "/enable", ActionsWrite, withWorkflow(enable)},
		{"PUT " + one + "/disable", ActionsWrite, withWorkflow(disable)},
		{"POST " + one + "/dispatches", ActionsWrite, withWorkflow(s.dispatch)},
	}
}

func withWorkflow(handle func(*request, *listedWorkflow) reply) func(*request) reply {
	return func(r *request) reply {
		if w := r.repo.workflow(r.PathValue("workflow")); w != nil {
			return handle(r, w)
		}
		return notFound()
	}
}

func enable(_ *request, w *listedWorkflow) reply {
	w.setState(active)
	return noContent()
}

func disable(_ *request, w *listedWorkflow) reply {
	if w.state != active {
		return refuse(http.StatusForbidden, "Unable to disable a workflow that is not active.")
	}
	w.setState("disabled_manually")
	return noContent()
}

func (s *Server) dispatch(r *request, w *listedWorkflow) reply {
	var body struct {
		Ref     string
		Inputs  map[string]string
		Details bool `json:"return_run_details"`
	}
	if !r.decode(&body) || body.Ref == "" || r.repo.resolve(body.Ref) == nil {
		return unprocessable("No ref found for: " + body.Ref)
	}
	if w.state != active {
		return unprocessable("Cannot trigger a 'workflow_dispatch' on a disabled workflow")
	}
	file, err := workflow.Parse([]byte(r.repo.head().files[w.path]))
	if err != nil || !file.Dispatch {
		return unprocessable("Workflow does not have 'workflow_dispatch' trigger")
	}
	unexpected := maps.Clone(body.Inputs)
	for _, in := range file.Inputs {
		delete(unexpected, in.Name)
		if in.Required && !in.HasDefault && body.Inputs[in.Name] == "" {
			return unprocessable(fmt.Sprintf("Required input '%s' not provided", in.Name))
		}
	}
	if len(unexpected) > 0 {
		return unprocessable(fmt.Sprintf("Unexpected inputs provided: %q", slices.Sorted(maps.Keys(unexpected))))
	}
	run := r.repo.addRun(Run{
		Workflow: path.Base(w.path), Event: "workflow_dispatch", Branch: body.Ref, Inputs: body.Inputs,
		Created: time.Now().Add(s.opts.RunAppears), Takes: s.opts.RunTakes, Conclusion: s.opts.Conclusion,
	})
	if !body.Details || s.opts.NoRunDetails {
		return noContent()
	}
	return ok(object{"workflow_run_id": run.ID, "html_url": run.url})
}
