package githubtest

import (
	"cmp"
	"crypto/rand"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pitcrew/pitcrew/internal/testing/standin/fakerunner"
)

func (j *Job) runID() int64 { return cmp.Or(j.spec.RunID, 30_000_000_000+j.id) }

func (j *Job) workflowRef() string {
	return j.spec.Repository + "/.github/workflows/" + j.spec.Workflow + "@" + j.spec.Ref
}

// runnerMessage is the job as its runner gets it. The runner found the server at origin.
func (j *Job) runnerMessage(origin string) *fakerunner.Job {
	spec := j.spec
	token := j.runtimeToken()
	owner, name, _ := strings.Cut(spec.Repository, "/")
	message := &fakerunner.Job{
		ID:         uuid(j.id),
		Name:       spec.Name,
		GitHub:     j.githubContext(origin),
		CheckRunID: cmp.Or(spec.CheckRunID, 90_000_000_000+j.id),
		Event: encode(object{
			"ref": spec.Ref, "after": spec.SHA,
			"repository": object{"full_name": spec.Repository, "name": name, "owner": object{"login": owner}, "default_branch": defaultBranch},
		}),
		ActionEnv: spec.Endpoints.actionEnv(origin, token),
		Secrets:   append(slices.Clone(spec.Secrets), token),
		Env:       spec.Env,
		Container: (*fakerunner.Container)(spec.Container),
		Services:  map[string]fakerunner.Container{},
	}
	for name, service := range spec.Services {
		message.Services[name] = fakerunner.Container(service)
	}
	for _, step := range spec.Steps {
		message.Steps = append(message.Steps, step.message())
	}
	return message
}

func (j *Job) runtimeToken() string {
	switch e := j.spec.Endpoints; {
	case e.RuntimeToken != "":
		return e.RuntimeToken
	case e.ResultsURL != "":
		return j.server.jobToken(j)
	}
	return rand.Text()
}

func (j *Job) githubContext(origin string) map[string]string {
	spec := j.spec
	server := strings.TrimSuffix(cmp.Or(spec.Endpoints.ServerURL, origin), "/")
	owner, _, _ := strings.Cut(spec.Repository, "/")
	kind, refName, _ := strings.Cut(strings.TrimPrefix(spec.Ref, "refs/"), "/")
	refType := "branch"
	if kind == "tags" {
		refType = "tag"
	}
	return withoutEmpty(map[string]string{
		"server_url": server, "api_url": cmp.Or(spec.Endpoints.APIURL, server+"/api/v3"),
		"repository": spec.Repository, "repository_owner": owner, "actor": owner,
		"ref": spec.Ref, "ref_name": refName, "ref_type": refType, "sha": spec.SHA,
		"base_ref": strings.TrimPrefix(spec.BaseRef, "refs/heads/"), "head_ref": strings.TrimPrefix(spec.HeadRef, "refs/heads/"),
		"workflow": ".github/workflows/" + spec.Workflow, "workflow_ref": j.workflowRef(), "event_name": spec.Event, "job": spec.Name,
		"run_id": strconv.FormatInt(j.runID(), 10), "run_number": "1", "run_attempt": strconv.Itoa(cmp.Or(spec.Attempt, 1)), "retention_days": "90",
	})
}

func (e Endpoints) actionEnv(origin, token string) map[string]string {
	env := map[string]string{
		"ACTIONS_RUNTIME_URL": origin + "/", "ACTIONS_RUNTIME_TOKEN": token,
		"ACTIONS_RESULTS_URL": e.ResultsURL, "ACTIONS_CACHE_URL": e.CacheURL,
	}
	if e.ResultsURL != "" {
		env["ACTIONS_CACHE_SERVICE_V2"] = "True"
	}
	return withoutEmpty(env)
}

func withoutEmpty(values map[string]string) map[string]string {
	maps.DeleteFunc(values, func(_, value string) bool { return value == "" })
	return values
}

func (s Step) message() fakerunner.Step {
	subject, _, _ := strings.Cut(strings.TrimSpace(s.Run), "\n")
	step := fakerunner.Step{Run: s.Run, With: s.With, Env: s.Env, Always: s.Always}
	if a := s.Uses; a != nil {
		subject = a.Name
		repository, ref, _ := strings.Cut(a.Name, "@")
		step.Uses = &fakerunner.Action{
			Repository: repository, Ref: ref, Using: cmp.Or(a.Using, "node24"), Main: a.Main, Post: a.Post, PostOnSuccess: a.PostOnSuccess,
		}
	}
	step.Name = cmp.Or(s.Name, "Run "+subject)
	return step
}
