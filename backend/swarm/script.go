package swarm

import (
	_ "embed"
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/jobhook"
	"github.com/pitcrew/pitcrew/internal/backend/workerenv"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/profile"
)

//go:embed worker.sh
var workerScript string

var _ backend.JobHookRunner = (*Backend)(nil)

// RunsJobHook reports that workers run a spec's JobStarted hook.
func (*Backend) RunsJobHook() bool { return true }

// maxExports leaves room for the rest of the script in a secret's 500 KiB.
const maxExports = 256 << 10

// script returns the content of a worker's secret. The hooks are in it too, as
// Swarm would read {{ in a service's environment as a template.
func (s workerSettings) script(spec profile.Spec, jit profile.Secret) ([]byte, error) {
	script := []byte(s.exports.Reveal())
	if cpus := spec.Resources.CPUs; cpus > 0 {
		// nproc knows nothing of a CPU quota, and obeys this variable.
		script = fmt.Appendf(script, "export OMP_NUM_THREADS=\"${OMP_NUM_THREADS:-%d}\"\n", int(math.Ceil(cpus)))
	}
	for _, v := range []struct{ name, what, value string }{
		{"config", "JIT config", jit.Reveal()},
		{"preinstall", "preinstall hook", spec.Preinstall.Script},
		{"prerun", "prerun hook", spec.Prerun.Script},
	} {
		if len(v.value) > workerenv.MaxVariable || strings.ContainsRune(v.value, 0) {
			return nil, fmt.Errorf("the %s must be text of at most %d bytes, with no NUL", v.what, workerenv.MaxVariable)
		}
		script = fmt.Appendf(script, "unset pitcrew_%s; pitcrew_%[1]s=%s\n", v.name, inert.ShellWord(v.value))
	}
	script = append(script, jobhook.Installer(spec.JobStarted)...)
	return append(script, workerScript...), nil
}

// A mark is a progress marker that worker.sh prints. It ends a line, which may begin with output that had no
// newline. A job can forge one.
type mark string

const (
	booted       mark = "booted" // also after each hook
	inPreinstall mark = "preinstall"
	inPrerun     mark = "prerun"
	launched     mark = "launched"
)

var markSyntax = regexp.MustCompile(`::pitcrew::(booted|preinstall|prerun|launched|exited \d+ \d+)$`)

func cutMark(line string) (string, mark) {
	at := markSyntax.FindStringSubmatchIndex(line)
	if at == nil {
		return line, ""
	}
	return line[:at[0]], mark(line[at[2]:])
}

// exit reads the script's last mark.
func (m mark) exit() (backend.Exit, bool) {
	var code, kills int
	_, err := fmt.Sscanf(string(m), "exited %d %d", &code, &kills)
	return backend.Exit{Code: code, OutOfMemory: kills > 0}, err == nil
}
