package tart

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	// minVersion is the first whose exec works with a long path to the VM.
	minVersion = "2.30.6"
	// extraPath is where Tart, Softnet and Docker's credential programs are installed. launchd's PATH lacks it.
	extraPath = "/opt/homebrew/bin:/usr/local/bin:/Applications/tart.app/Contents/MacOS"

	// A job controls what a guest prints, so only this much of it is kept.
	maxStdout = 8 << 20
	maxStderr = 8 << 10
)

// program is Tart's command line, in one home.
type program struct {
	path string // empty means that it is looked for
	home string
}

func searchPath() string { return cmp.Or(os.Getenv("PATH"), "/usr/bin:/bin") + ":" + extraPath }

// searchPath ends with the folder of the program itself, where softnet may be too.
func (p program) searchPath() string {
	if p.path == "" {
		return searchPath()
	}
	return searchPath() + ":" + filepath.Dir(p.path)
}

// lookUp finds a program in a list of folders, or returns "".
func lookUp(name, folders string) string {
	for _, dir := range filepath.SplitList(folders) {
		if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(found) {
			return found
		}
	}
	return ""
}

// inBundle follows a link into tart.app, as Tart must be run by its path there.
// Any other link stays, since a version manager's shim goes by its own name.
func inBundle(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil && strings.HasSuffix(target, ".app/Contents/MacOS/tart") {
		return target
	}
	return path
}

// environment returns the few variables that a tart command gets. This process's others may hold credentials, or
// TRACEPARENT, which makes Tart export its arguments.
func (p program) environment(verb string) []string {
	names := []string{"HOME", "USER", "LOGNAME", "TMPDIR", "TART_NO_AUTO_PRUNE"}
	if verb == "pull" {
		names = append(names, "TART_REGISTRY_USERNAME", "TART_REGISTRY_PASSWORD", "TART_REGISTRY_HOSTNAME")
	}
	// CI keeps cursor codes out of the progress lines.
	env := []string{"TART_HOME=" + p.home, "PATH=" + p.searchPath(), "CI=1"}
	for _, name := range names {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// command returns a tart process that ends with ctx. It has a session of its
// own, which neither Ctrl-C nor the end of a launchd job reaches.
func (p program) command(ctx context.Context, args ...string) (*exec.Cmd, error) {
	path := p.path
	if path == "" {
		path = lookUp("tart", searchPath())
		if path == "" {
			return nil, errors.New("tart is not installed, or not in PATH: install it, or set tart.path")
		}
	} else if _, err := exec.LookPath(path); err != nil {
		return nil, fmt.Errorf("tart is not installed at %s: install it, or correct tart.path: %w", path, errors.Unwrap(err))
	}
	cmd := exec.CommandContext(ctx, inBundle(path), args...)
	cmd.Env = p.environment(args[0])
	cmd.Dir = "/"
	cmd.WaitDelay = 5 * time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd, nil
}

// stream runs a command to its end. stdin may be nil.
func (p program) stream(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	cmd, err := p.command(ctx, args...)
	if err != nil {
		return err
	}
	stderr := cappedBuffer{room: maxStderr}
	cmd.Stdin = stdin
	cmd.Stdout = stdout
	cmd.Stderr = &stderr
	err = cmd.Run()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("tart %s: %w", args[0], ctx.Err())
	default:
		return &commandError{args[0], cmp.Or(errorText(stderr.kept.Bytes()), err.Error())}
	}
}

// runWithInput runs a command, and returns its standard output.
func (p program) runWithInput(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error) {
	stdout := cappedBuffer{room: maxStdout}
	err := p.stream(ctx, stdin, &stdout, args...)
	return stdout.kept.Bytes(), err
}

// run is feed with no input.
func (p program) run(ctx context.Context, args ...string) ([]byte, error) {
	return p.runWithInput(ctx, nil, args...)
}

// cappedBuffer keeps the start of what is written to it.
type cappedBuffer struct {
	kept bytes.Buffer
	room int
}

func (c *cappedBuffer) Write(data []byte) (int, error) {
	c.kept.Write(data[:min(len(data), c.room-c.kept.Len())])
	return len(data), nil
}
