package tart

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// minVersion is the first whose exec works with a long path to the VM.
	minVersion = "2.30.6"
	// morePath is where Tart, Softnet and Docker's credential programs are installed. launchd's PATH lacks it.
	morePath = "/opt/homebrew/bin:/usr/local/bin:/Applications/tart.app/Contents/MacOS"

	// A job controls what a guest prints, so only this much of it is kept.
	maxAnswer    = 8 << 20
	maxComplaint = 8 << 10
)

// program is Tart's command line, in one home.
type program struct {
	path string // empty means that it is looked for
	home string
}

func searchPath() string { return cmp.Or(os.Getenv("PATH"), "/usr/bin:/bin") + ":" + morePath }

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

// environment is the little of this process's that a tart command gets. The
// rest may hold credentials, or TRACEPARENT, which makes Tart export its arguments.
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

// A refusal is a tart command that failed. Its exit codes have several meanings each, so the text tells.
type refusal struct {
	verb string
	text string // in full, as the cause comes late in one of Apple's nested errors
}

func (r *refusal) Error() string { return "tart " + r.verb + ": " + lastLines([]byte(r.text)) }

var sweepWarning = regexp.MustCompile(`(?m)^Failed to perform garbage collection: .*$`)

// complaint is what Tart printed, less a warning that any command may give and then carry on.
func complaint(printed []byte) string {
	return string(bytes.TrimSpace(sweepWarning.ReplaceAll(printed, nil)))
}

// What Tart says.
const (
	saysMissing    = "does not exist"
	saysNotRunning = "is not running"
	// saysBroken goes on with "some of its files" up to 2.35.0, and then with "files for a supported layout".
	saysBroken = "VM is missing "
)

// says reports whether Tart refused with any of the phrases.
func says(err error, phrases ...string) bool {
	r, refused := errors.AsType[*refusal](err)
	return refused && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(r.text, phrase) })
}

// stream runs a command to its end. stdin may be nil.
func (p program) stream(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	cmd, err := p.command(ctx, args...)
	if err != nil {
		return err
	}
	stderr := capped{room: maxComplaint}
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
		return &refusal{args[0], cmp.Or(complaint(stderr.kept.Bytes()), err.Error())}
	}
}

// feed runs a command, and returns its standard output.
func (p program) feed(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error) {
	stdout := capped{room: maxAnswer}
	err := p.stream(ctx, stdin, &stdout, args...)
	return stdout.kept.Bytes(), err
}

// run is feed with no input.
func (p program) run(ctx context.Context, args ...string) ([]byte, error) {
	return p.feed(ctx, nil, args...)
}

// capped keeps the start of what is written to it.
type capped struct {
	kept bytes.Buffer
	room int
}

func (c *capped) Write(data []byte) (int, error) {
	c.kept.Write(data[:min(len(data), c.room-c.kept.Len())])
	return len(data), nil
}

func (p program) checkVersion(ctx context.Context) error {
	out, err := p.run(ctx, "--version")
	if err != nil {
		return err
	}
	version := strings.TrimSpace(string(out))
	if version != "SNAPSHOT" && slices.Compare(numbersOf(version), numbersOf(minVersion)) < 0 {
		return fmt.Errorf("tart's version is %.40q, and PitCrew needs %s or later: upgrade it, or set tart.path", version, minVersion)
	}
	return nil
}

// numbersOf returns the parts of a version, or nil if it is none.
func numbersOf(version string) []int {
	var major, minor, patch int
	if _, err := fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch); err != nil {
		return nil
	}
	return []int{major, minor, patch}
}

// state is what Tart says of a VM.
type state string

const (
	absent    state = ""
	running   state = "running"
	suspended state = "suspended"
	stopped   state = "stopped"
)

// states returns every local VM and cached image, by name.
func (p program) states(ctx context.Context) (map[string]state, error) {
	out, err := p.run(ctx, "list", "--format", "json")
	// A listing fails if a VM is deleted meanwhile.
	for retries := 3; retries > 0 && says(err, ""); retries-- {
		if pause(ctx) != nil {
			break
		}
		out, err = p.run(ctx, "list", "--format", "json")
	}
	if err != nil {
		return nil, err
	}
	var entries []struct {
		Name  string
		State state
	}
	if err := json.Unmarshal(out, &entries); err != nil {
		return nil, fmt.Errorf("read tart's list: %w", err)
	}
	states := make(map[string]state, len(entries))
	for _, entry := range entries {
		states[entry.Name] = cmp.Or(entry.State, stopped)
	}
	return states, nil
}

// hardware is the part of `tart get` that matters here.
type hardware struct {
	OS     string `json:"os"`
	CPUs   int    `json:"cpu"`
	DiskGB int64  `json:"disk"`
}

func (h hardware) macOS() bool { return h.OS == "darwin" }

func (p program) hardware(ctx context.Context, vm string) (h hardware, err error) {
	out, err := p.run(ctx, "get", vm, "--format", "json")
	if err != nil {
		return h, err
	}
	if err := json.Unmarshal(out, &h); err != nil {
		return h, fmt.Errorf("read tart's description of %s: %w", vm, err)
	}
	return h, nil
}

// file is the path of a VM's folder, or of a file in it.
func (p program) file(vm, name string) string { return filepath.Join(p.home, "vms", vm, name) }
