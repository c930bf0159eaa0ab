package fakerunner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
)

// folders is the real runner's layout. Every path is absolute.
type folders struct {
	externals    string
	work         string
	workspace    string
	temp         string
	actions      string
	tools        string
	home         string // of a job's container
	workflow     string // holds event.json
	fileCommands string
	// temporary holds the runner, if it was given no folder.
	temporary string
}

func layOut(root, workFolder, repository string) folders {
	work := filepath.Join(root, workFolder)
	if filepath.IsAbs(workFolder) {
		work = workFolder
	}
	name := path.Base(repository)
	temp := filepath.Join(work, "_temp")
	tools := cmp.Or(os.Getenv("RUNNER_TOOL_CACHE"), os.Getenv("RUNNER_TOOLSDIRECTORY"), os.Getenv("AGENT_TOOLSDIRECTORY"))
	return folders{
		externals:    filepath.Join(root, "externals"),
		work:         work,
		workspace:    filepath.Join(work, name, name),
		temp:         temp,
		actions:      filepath.Join(work, "_actions"),
		tools:        cmp.Or(tools, filepath.Join(work, "_tool")),
		home:         filepath.Join(temp, "_github_home"),
		workflow:     filepath.Join(temp, "_github_workflow"),
		fileCommands: filepath.Join(temp, "_runner_file_commands"),
	}
}

func (f *folders) action(a *Action) string { return filepath.Join(f.actions, a.Repository, a.Ref) }

func (f *folders) node(version string) string {
	return filepath.Join(f.externals, version, "bin", "node")
}

func (f *folders) event() string { return filepath.Join(f.workflow, "event.json") }

func (f *folders) removeTemporary() {
	if f.temporary != "" {
		_ = os.RemoveAll(f.temporary) // a step may have left what cannot be removed
	}
}

// setUp is the step "Set up job".
func (r *jobRun) setUp(ctx context.Context, root string, log *stepLog) error {
	fmt.Fprintf(log, "Current runner version: '%s'\nRunner name: '%s'\n", version, r.client.id.AgentName)
	r.env = map[string]string{}
	maps.Copy(r.env, r.job.Env)
	if err := r.makeFolders(root); err != nil {
		return err
	}
	if err := os.WriteFile(r.folders.event(), r.job.Event, 0o666); err != nil {
		return err
	}
	// What an earlier job downloaded is never used again.
	if err := os.RemoveAll(r.folders.actions); err != nil {
		return err
	}
	if err := os.Mkdir(r.folders.actions, 0o777); err != nil {
		return err
	}
	for i, step := range r.job.Steps {
		if step.Uses == nil {
			continue
		}
		if err := r.installAction(ctx, i, log); err != nil {
			return fmt.Errorf("download action %s@%s: %w", step.Uses.Repository, step.Uses.Ref, err)
		}
	}
	fmt.Fprintln(log, "Complete job name:", r.job.Name)
	return nil
}

func (r *jobRun) makeFolders(root string) error {
	var temporary string
	if root == "" {
		var err error
		temporary, err = os.MkdirTemp("", "runner-")
		if err != nil {
			return err
		}
	}
	r.folders = layOut(cmp.Or(root, temporary), r.client.id.WorkFolder, r.job.GitHub["repository"])
	r.folders.temporary = temporary
	for _, dir := range []string{r.folders.workspace, r.folders.tools, r.folders.workflow, r.folders.fileCommands} {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
	}
	return nil
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}
