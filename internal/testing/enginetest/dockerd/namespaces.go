package dockerd

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
)

// holderScript is the first process of the namespaces. It hides the folders in
// which dockerd looks for the machine's containerd, plugins and key, and keeps
// changes to /etc private. The shell reaps orphans while it waits for cat, and
// its exit ends every other process.
const holderScript = `
root=$1 data=$2 size=$3
mount -t tmpfs tmpfs /run
mkdir -p /run/etc/upper /run/etc/work
mount -t overlay -o "lowerdir=$root/etc,upperdir=/run/etc/upper,workdir=/run/etc/work" overlay /etc
[ ! -d /etc/docker ] || mount -t tmpfs tmpfs /etc/docker
[ -z "$size" ] || mount -t tmpfs -o size="$size" tmpfs "$data"
[ -z "$root" ] || mount --bind -o ro "$root/usr" /usr
command -v dockerd >/dev/null || { echo "dockerd is not installed"; exit 1; }
ip link set lo up
echo ready
cat
exit`

// A holder is the process that keeps the namespaces, which outlast any one run of dockerd.
type holder struct {
	cmd      *exec.Cmd
	lifeline io.Closer // its input
}

func newHolder(opts Options, dataDir string) (*holder, error) {
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		return nil, errors.New("dockerd needs Linux and root")
	}
	for _, program := range []string{"unshare", "nsenter", "ip"} {
		if _, err := exec.LookPath(program); err != nil {
			return nil, err
		}
	}
	if err := os.Mkdir(dataDir, 0o700); err != nil {
		return nil, err
	}
	size := strconv.Itoa(DiskSize)
	if opts.OnDisk {
		size = ""
	}
	cmd := exec.Command("unshare", "--net", "--mount", "--propagation=private", "--pid", "--fork", "--mount-proc",
		"sh", "-ec", holderScript, "holder", opts.Root, dataDir, size)
	cmd.Env = environment()
	cmd.SysProcAttr = ownProcessGroup()
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	h := &holder{cmd: cmd, lifeline: lifeline}
	line, _ := bufio.NewReader(output).ReadString('\n') // a short read is not "ready"
	if line != "ready\n" {
		h.end()
		return nil, fmt.Errorf("make its namespaces: %q", line)
	}
	return h, nil
}

// end returns once every process in the namespaces has gone.
func (h *holder) end() {
	_ = h.lifeline.Close()
	_ = h.cmd.Wait() // its status says nothing that its output has not
}

// environment leaves out the machine's proxies and Docker settings.
func environment() []string { return []string{"PATH=" + os.Getenv("PATH") + ":/usr/sbin:/usr/bin"} }

// PID is a process in the engine's network and mount namespaces, as `ip link … netns` takes it.
func (e *Engine) PID() int { return e.holder.cmd.Process.Pid }

// NetworkNamespace is the path of the engine's network namespace, which has no link to any other at first.
func (e *Engine) NetworkNamespace() string { return e.namespace("net") }

func (e *Engine) namespace(kind string) string { return fmt.Sprintf("/proc/%d/ns/%s", e.PID(), kind) }

// Command returns a command that runs in all the engine's namespaces, so with the
// programs of [Options.Root]. DOCKER_HOST names the engine. What it writes to /etc stays there.
func (e *Engine) Command(program string, args ...string) *exec.Cmd {
	enter := []string{"--net=" + e.namespace("net"), "--mount=" + e.namespace("mnt"), "--pid=" + e.namespace("pid_for_children"), "--", program}
	cmd := exec.Command("nsenter", append(enter, args...)...)
	cmd.Env = append(environment(), "DOCKER_HOST="+e.Host, "DOCKER_CONFIG="+e.path("client"))
	return cmd
}

// NetworkCommand returns a command of this machine that shares only the engine's
// network. It has this process's environment, and DOCKER_HOST names the engine.
func (e *Engine) NetworkCommand(program string, args ...string) *exec.Cmd {
	enter := []string{"--net=" + e.NetworkNamespace(), "--", program}
	cmd := exec.Command("nsenter", append(enter, args...)...)
	cmd.Env = append(os.Environ(), "DOCKER_HOST="+e.Host)
	return cmd
}

// AddAddress gives the engine's host another IPv4 address, such as 192.0.2.1. Containers on a bridge can reach it.
func (e *Engine) AddAddress(address string) error {
	return run(e.NetworkCommand("ip", "address", "add", address+"/32", "dev", "lo"))
}

// run puts a failed command's output in its error.
func run(cmd *exec.Cmd) error {
	output, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w: %s", cmd, err, bytes.TrimSpace(output))
	}
	return nil
}
