package tart_test

import (
	"context"
	"crypto/rand"
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/backend/tart"
	"github.com/pitcrew/pitcrew/internal/testing/faketart"
)

var realImage = flag.String("tart.image", "", "run the conformance suite against the tart in PATH, with clones of this image")

func TestConformanceOnRealTart(t *testing.T) {
	if *realImage == "" {
		t.Skip("needs a Mac with Tart, and -tart.image")
	}
	path, err := exec.LookPath("tart")
	require.NoError(t, err)
	conform(t, tart.Options{Path: path}, *realImage)
}

func TestConformance(t *testing.T) {
	t.Parallel()
	for _, system := range []faketart.OS{faketart.MacOS, faketart.Linux} {
		t.Run(string(system), func(t *testing.T) {
			t.Parallel()
			m := newMac(t, faketart.Image{OS: system})
			conform(t, m.options, image)
			m.assertEmpty()
		})
	}
}

func conform(t *testing.T, options tart.Options, source string) {
	options.RunnerDir = "~/suite runner"
	backendtest.Run(t, backendtest.Subject{
		Image:   withRunnerScript(t, options, source),
		Timeout: 5 * time.Minute, // a real VM boots slowly
		Open: func(t *testing.T) backend.Backend {
			b, err := tart.New(options)
			require.NoError(t, err)
			return pruning{b, t}
		},
	})
}

// pruning removes what Resolve made at the end of a test, which the suite does not.
type pruning struct {
	*tart.Backend
	t *testing.T
}

func (p pruning) Resolve(ctx context.Context, req backend.ResolveRequest) (backend.Resolved, error) {
	p.t.Cleanup(func() {
		assert.NoError(p.t, p.Prune(context.WithoutCancel(ctx), backend.PruneRequest{Owner: req.Owner}))
	})
	return p.Backend.Resolve(ctx, req)
}

// withRunnerScript returns a clone of an image that has the suite's run.sh.
func withRunnerScript(t *testing.T, options tart.Options, source string) string {
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(options.Path, args...)
		if options.Home != "" {
			cmd.Env = append(os.Environ(), "TART_HOME="+options.Home)
		}
		return cmd
	}
	must := func(cmd *exec.Cmd) {
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s: %s", cmd, out)
	}
	name := "suite-" + strings.ToLower(rand.Text())
	must(command("clone", source, name))
	t.Cleanup(func() { must(command("delete", name)) })

	vm := command("run", name, "--no-graphics")
	vm.Stderr = t.Output()
	require.NoError(t, vm.Start())
	defer func() {
		assert.NoError(t, vm.Process.Signal(os.Interrupt))
		assert.NoError(t, vm.Wait())
	}()
	require.Eventually(t, func() bool { return command("exec", name, "true").Run() == nil }, 5*time.Minute, 100*time.Millisecond, "no guest agent")
	write := command("exec", "-i", name, "sh", "-c", `mkdir -p "$HOME/$0" && cd "$HOME/$0" && cat >run.sh && chmod +x run.sh && sync`,
		strings.TrimPrefix(options.RunnerDir, "~/"))
	write.Stdin = strings.NewReader(backendtest.RunnerScript())
	must(write)
	return name
}
