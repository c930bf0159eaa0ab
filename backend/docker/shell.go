package docker

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/docker/docker/api/types/container"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/shellcommand"
	"github.com/pitcrew/pitcrew/profile"
)

var _ backend.ShellOpener = (*Backend)(nil)

//go:embed shell_environment.sh
var shellEnvironmentScript string

// shellScript's arguments are the terminal's rows and columns, which may be empty, and the command. The engine
// sets a terminal's size only after the command has started. The shell reports a missing command in the usual way.
const shellScript = `[ -z "$1" ] || stty rows "$1" cols "$2" 2>/dev/null; shift 2; exec "$@"`

// noRunner is what worker.sh takes in place of a JIT config, to start no runner. No real config has a space.
const noRunner = "no runner"

// jitVariable is how the runner gets its config.
const jitVariable = "ACTIONS_RUNNER_INPUT_JITCONFIG"

// LaunchWithoutRunner takes the same steps as Launch, up to the start of the runner.
func (b *Backend) LaunchWithoutRunner(ctx context.Context, req backend.Request) error {
	return b.Launch(ctx, req, profile.NewSecret(noRunner))
}

// OpenShell runs a command with the environment that the worker's runner was started with.
// It needs cat in the image.
func (b *Backend) OpenShell(ctx context.Context, req backend.ShellRequest) (int, error) {
	w, err := b.engine.findWorker(ctx, req.Name)
	if err != nil {
		return 0, err
	}
	state, err := b.engine.inspect(ctx, w)
	switch {
	case err != nil:
		return 0, err
	case state.Paused:
		return 0, fmt.Errorf("the worker %s is stopped, so it cannot run a shell: give its profile's name to open a fresh worker", w.name)
	case !state.Running:
		return 0, fmt.Errorf("the worker %s is not running: if its job has just failed and its profile has keep_failed, try again once its files are kept", w.name)
	}
	return b.engine.openShell(ctx, w, req)
}

// openShell runs a command in a running container, with the folder and the environment of its main process.
func (e *engine) openShell(ctx context.Context, w *worker, req backend.ShellRequest) (int, error) {
	dir, env, err := e.mainEnvironment(ctx, w)
	if err != nil {
		return 0, err
	}
	var rows, columns string
	if t := req.Terminal; t != nil {
		rows = strconv.Itoa(t.Size.Rows)
		columns = strconv.Itoa(t.Size.Columns)
		env = append(withoutVariable(env, "TERM"), "TERM="+t.Type)
	}
	command := slices.Concat([]string{"/bin/sh", "-c", shellScript, "pitcrew", rows, columns}, shellcommand.OrDefault(req.Command))
	return e.exec(ctx, w, container.ExecOptions{Cmd: command, Env: env, WorkingDir: dir}, req)
}

// mainEnvironment reads the folder and the variables of a container's main process, without the JIT
// config. The engine does not know them, as worker.sh gets the profile's variables on standard input.
func (e *engine) mainEnvironment(ctx context.Context, w *worker) (dir string, env []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	var answer, complaint limitedText
	options := container.ExecOptions{Cmd: []string{"/bin/sh", "-c", shellEnvironmentScript}}
	status, err := e.exec(ctx, w, options, backend.ShellRequest{Stdout: &answer, Stderr: &complaint})
	if err != nil {
		return "", nil, err
	}
	if status != 0 {
		return "", nil, fmt.Errorf("read the environment of %s, which needs sh and cat in the image: %.200q", w.name, strings.TrimSpace(complaint.String()))
	}
	dir, variables, _ := strings.Cut(answer.String(), "\x00")
	env = strings.FieldsFunc(variables, func(r rune) bool { return r == 0 })
	return dir, withoutVariable(env, jitVariable), nil
}

func withoutVariable(env []string, name string) []string {
	return slices.DeleteFunc(env, func(variable string) bool { return strings.HasPrefix(variable, name+"=") })
}

// limitedText collects output that a job could make endless.
type limitedText struct{ strings.Builder }

func (t *limitedText) Write(data []byte) (int, error) {
	const limit = 4 << 20
	if t.Len()+len(data) > limit {
		return 0, fmt.Errorf("it printed more than %d bytes", limit)
	}
	return t.Builder.Write(data)
}
