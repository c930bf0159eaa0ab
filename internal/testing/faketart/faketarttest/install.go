// Package faketarttest installs the stand-in for Tart in a test. Unless [Options.Program] names one, the test
// binary is the program, and its TestMain must begin with [RunIfTart]:
//
//	func TestMain(m *testing.M) {
//		faketarttest.RunIfTart()
//		os.Exit(m.Run())
//	}
//
//	tart := faketarttest.Install(t, faketarttest.Options{})
//	tart.Publish("registry.example/acme/macos:latest", faketart.Image{
//		Files: map[string]string{"actions-runner/run.sh": "#!/bin/sh\necho Listening for Jobs\n"},
//	})
//	tart.Break(faketart.FailedRestore)
//	// Run tart.Path.
package faketarttest

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/testing/faketart"
)

// RunIfTart acts as tart and exits if the process was started through [Tart.Path]. Otherwise it returns.
func RunIfTart() {
	if os.Getenv(faketart.HostVariable) != "" {
		os.Exit(faketart.Main(os.Args[1:]))
	}
}

// Build compiles the stand-in into dir, for [Options.Program]. It starts many times faster than a test binary that
// has the race detector.
func Build(dir string) (program string, err error) {
	program = filepath.Join(dir, "standin")
	source := reflect.TypeFor[faketart.Host]().PkgPath() + "/standin"
	build := exec.Command("go", "build", "-buildvcs=false", "-trimpath", "-o", program, source)
	build.Env = append(build.Environ(), "CGO_ENABLED=0") // as a release is built, whose compiled packages it can then use
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the stand-in for Tart: %w: %s", err, out)
	}
	return program, nil
}

// Options set the stand-in's program, version and pace.
type Options struct {
	Program   string        // what [Build] returned; empty means the test binary
	Version   string        // empty means 2.32.1
	BootTime  time.Duration // until the agent answers, or run reports that it cannot start; zero means 100 ms
	SaveTime  time.Duration // how long a VM stays running after suspend; zero means 200 ms
	StallTime time.Duration // how long exec waits before it reports that there is no agent; zero means 50 ms
	PullTime  time.Duration // how long a download takes; zero means no time
}

// Tart is one Mac with Tart on it.
type Tart struct {
	Path string // the program, named tart; it needs nothing from the environment
	// Softnet is the only other program in that folder. A VM that uses it boots only if it exits with 0, as it does at first.
	Softnet string
	Home    string // the Tart home that it uses unless TART_HOME names another

	t    testing.TB
	host faketart.Host
}

// Install sets up a Mac with no VMs and no images. The end of the test ends its VMs. Off Linux it skips the test.
func Install(t testing.TB, o Options) *Tart {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the stand-in for Tart works on Linux only")
	}
	require.Empty(t, os.Getenv(faketart.HostVariable), "TestMain must begin with faketarttest.RunIfTart")
	self, err := os.Executable()
	require.NoError(t, err)
	root := t.TempDir()
	tart := &Tart{Path: filepath.Join(root, "bin", "tart"), Home: filepath.Join(root, "home"), t: t, host: faketart.Host(root)}
	require.NoError(t, tart.host.Create(faketart.Settings{
		Version:   cmp.Or(o.Version, "2.32.1"),
		BootTime:  cmp.Or(o.BootTime, 100*time.Millisecond),
		SaveTime:  cmp.Or(o.SaveTime, 200*time.Millisecond),
		StallTime: cmp.Or(o.StallTime, 50*time.Millisecond),
		PullTime:  o.PullTime,
	}))
	// By default the race detector holds every exit back for a second, and a coverage build warns on stderr.
	script := fmt.Sprintf("#!/bin/sh\nexport %s=%s GORACE=atexit_sleep_ms=0 GOCOVERDIR=%[2]s\nexec %s \"$@\"\n",
		faketart.HostVariable, quote(root), quote(cmp.Or(o.Program, self)))
	require.NoError(t, faketart.WriteProgram(tart.Path, script))
	tart.Softnet = filepath.Join(root, "bin", "softnet")
	require.NoError(t, faketart.WriteProgram(tart.Softnet, "#!/bin/sh\n"))
	t.Cleanup(tart.PowerOff)
	return tart
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// Publish puts an image in the registry, or moves its tag, and returns its digest as "sha256:hex".
func (m *Tart) Publish(ref string, image faketart.Image) string {
	m.t.Helper()
	digest, err := m.host.Publish(ref, image)
	require.NoError(m.t, err)
	return digest
}

// CreateVM makes a stopped local VM in [Tart.Home].
func (m *Tart) CreateVM(name string, image faketart.Image) {
	m.t.Helper()
	require.NoError(m.t, image.Create(m.Home, name))
}

// GuestHome returns where the $HOME of a VM in [Tart.Home] lies on the host.
func (m *Tart) GuestHome(name string) string {
	m.t.Helper()
	homes, err := filepath.Glob(filepath.Join(m.Home, "vms", name, "disk", "*", "admin"))
	require.NoError(m.t, err)
	require.Len(m.t, homes, 1, "no VM is named %s", name)
	return homes[0]
}

// SetVersion changes the version of Tart.
func (m *Tart) SetVersion(version string) {
	m.t.Helper()
	require.NoError(m.t, m.host.Configure(func(s *faketart.Settings) { s.Version = version }))
}

// Break switches a fault on.
func (m *Tart) Break(fault faketart.Fault) {
	m.t.Helper()
	require.NoError(m.t, m.host.Configure(func(s *faketart.Settings) { s.Faults[fault] = true }))
}

// Mend switches a fault off.
func (m *Tart) Mend(fault faketart.Fault) {
	m.t.Helper()
	require.NoError(m.t, m.host.Configure(func(s *faketart.Settings) { delete(s.Faults, fault) }))
}

// PowerOff ends every VM, as a restart of the Mac does.
func (m *Tart) PowerOff() {
	m.t.Helper()
	assert.NoError(m.t, m.host.PowerOff())
}

// Calls returns the arguments of every call so far, oldest first, without the program's name.
func (m *Tart) Calls() [][]string {
	m.t.Helper()
	calls, err := m.host.Calls()
	require.NoError(m.t, err)
	return calls
}

// PeakMacOS returns the most macOS VMs that ever showed as running at once, counting those then refused a slot.
func (m *Tart) PeakMacOS() int {
	m.t.Helper()
	peak, err := m.host.PeakMacOS()
	require.NoError(m.t, err)
	return peak
}

// Command returns a tart command for [Tart.Home], with nothing of the test's environment.
func (m *Tart) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(m.Path, args...)
	cmd.Env = []string{"TART_HOME=" + m.Home}
	return cmd
}
