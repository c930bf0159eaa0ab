package fakerunner

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A command is the process of a step or a hook.
type command struct {
	args []string
	// env is added to the job's variables.
	env map[string]string
	// state receives what the process writes to GITHUB_STATE. It may be nil.
	state map[string]string
	// container runs it. Nil means the runner's own host.
	container *container
	// withoutJobEnv leaves out the job's env, and what steps have added to it.
	withoutJobEnv bool
	// stderr takes standard error. Nil means the step's log.
	stderr io.Writer
}

func (r *jobRun) step(step Step) task {
	return task{name: step.Name, always: step.Always, run: func(ctx context.Context, log *stepLog) error {
		if step.Uses == nil {
			return r.runScript(ctx, step, log)
		}
		state := map[string]string{}
		if step.Uses.Post != "" {
			post := func(ctx context.Context, log *stepLog) error {
				return r.runAction(ctx, step, step.Uses.Post, state, log)
			}
			r.cleanUp = append(r.cleanUp, task{name: "Post " + step.Name, always: !step.Uses.PostOnSuccess, run: post})
		}
		return r.runAction(ctx, step, step.Uses.Main, state, log)
	}}
}

func (r *jobRun) runScript(ctx context.Context, step Step, log *stepLog) error {
	script := filepath.Join(r.folders.temp, rand.Text()+".sh")
	if err := os.WriteFile(script, []byte(step.Run), 0o666); err != nil {
		return err
	}
	shell := "sh"
	if r.container == nil {
		shell = hostShell()
	}
	return r.execute(ctx, command{args: []string{shell, "-e", script}, env: step.Env, container: r.container}, log)
}

func hostShell() string {
	if _, err := exec.LookPath("bash"); err != nil {
		return "sh"
	}
	return "bash"
}

// runAction runs the main or the post script of a JavaScript action.
func (r *jobRun) runAction(ctx context.Context, step Step, script string, state map[string]string, log *stepLog) error {
	env := map[string]string{}
	maps.Copy(env, step.Env)
	for name, value := range step.With {
		env["INPUT_"+strings.ToUpper(strings.ReplaceAll(name, " ", "_"))] = value
	}
	for name, value := range state {
		env["STATE_"+name] = value
	}
	maps.Copy(env, r.job.ActionEnv)
	env["GITHUB_ACTION_REPOSITORY"] = step.Uses.Repository
	env["GITHUB_ACTION_REF"] = step.Uses.Ref

	node := step.Uses.Using
	if r.container != nil && r.isAlpine(ctx, r.container) {
		node += "_alpine"
	}
	args := []string{r.folders.node(node), filepath.Join(r.folders.action(step.Uses), script)}
	return r.execute(ctx, command{args: args, env: env, state: state, container: r.container}, log)
}

// execute runs a command with the job's variables, and takes in the files that it writes.
func (r *jobRun) execute(ctx context.Context, c command, log *stepLog) error {
	files, err := newCommandFiles(r.folders.fileCommands)
	if err != nil {
		return err
	}
	env := map[string]string{}
	if !c.withoutJobEnv {
		maps.Copy(env, r.env)
	}
	maps.Copy(env, c.env)
	maps.Copy(env, r.contextEnv())
	maps.Copy(env, files)

	p := process{args: c.args, dir: r.folders.workspace, env: env, stdout: log, stderr: log}
	if c.stderr != nil {
		p.stderr = c.stderr
	}
	if c.container != nil {
		p = c.container.exec(p, r.path, r.folders)
	} else if len(r.path) > 0 {
		rest, ok := env["PATH"]
		if !ok {
			rest = os.Getenv("PATH")
		}
		env["PATH"] = strings.Join(append(slices.Clone(r.path), rest), ":")
	}
	err = r.runProcess(ctx, p)
	return errors.Join(err, r.readCommandFiles(files, c.state, log))
}

// contextEnv returns the variables that a step cannot override.
func (r *jobRun) contextEnv() map[string]string {
	env := map[string]string{
		"GITHUB_WORKSPACE":   r.folders.workspace,
		"GITHUB_EVENT_PATH":  r.folders.event(),
		"RUNNER_NAME":        r.client.id.AgentName,
		"RUNNER_OS":          map[string]string{"linux": "Linux", "darwin": "macOS"}[runtime.GOOS],
		"RUNNER_ARCH":        map[string]string{"amd64": "X64", "arm64": "ARM64"}[runtime.GOARCH],
		"RUNNER_ENVIRONMENT": "self-hosted",
		"RUNNER_TEMP":        r.folders.temp,
		"RUNNER_TOOL_CACHE":  r.folders.tools,
		"RUNNER_WORKSPACE":   filepath.Dir(r.folders.workspace),
	}
	for name, value := range r.job.GitHub {
		env["GITHUB_"+strings.ToUpper(name)] = value
	}
	return env
}
