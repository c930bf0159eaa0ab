package docker

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
)

// A rootless sidecar has no masked paths, so uid 0 in it could change the host's
// kernel settings. Only one chmod has that uid, before the daemon starts. The
// daemon, and all that a job starts, run in a user namespace to which uid 0 is not
// mapped, where setuid bits and file capabilities gain nothing. Outside it are only
// init, RootlessKit and slirp4netns, which start no program once the daemon runs.

const (
	// daemonID is the daemon's user and group, and so root in the job's containers.
	daemonID = 100_000
	// lastInnerID is the highest user or group that those containers can have.
	lastInnerID = 65_535

	rootlessHome    = "/var/lib/rootless"
	rootlessDataDir = rootlessHome + "/docker"
	// rootOnlyDir is closed to everyone but uid 0.
	rootOnlyDir = "/.pitcrew-root"
	tunDevice   = "/dev/net/tun"

	// Ubuntu refuses user namespaces to unconfined programs, and has a profile that allows them.
	appArmorRootless   = "apparmor=rootlesskit"
	appArmorUnconfined = "apparmor=unconfined"
)

//go:embed rootless.sh
var rootlessScript string

// seccompProfile is Docker's default, and the calls for namespaces and mounts.
// It is generated because the library that has the default builds only on Linux.
//
//go:generate go test -run TestSeccompProfileIsDockersDefaultWithNamespacesAndMounts -update .
//go:embed seccomp.json
var seccompProfile string

// enterUserNamespace makes a container of [shellConfig] run its script as root of a new user namespace.
func enterUserNamespace(config *container.Config) {
	script := config.Entrypoint[2]
	config.User = fmt.Sprintf("%d:%d", daemonID, daemonID)
	config.Env = []string{"HOME=" + rootlessHome, "XDG_RUNTIME_DIR=" + rootlessHome + "/run", "PITCREW_SCRIPT=" + script}
	config.Entrypoint = []string{"/bin/sh", "-c", rootlessScript, "pitcrew"}
}

// allowRootlessDaemon gives a container the least with which a rootless daemon works.
func allowRootlessDaemon(host *container.HostConfig, hasAppArmor bool) {
	// Only newuidmap and newgidmap get these.
	host.CapDrop = []string{"ALL"}
	host.CapAdd = []string{"SETUID", "SETGID"}
	host.Devices = []container.DeviceMapping{{PathOnHost: tunDevice, PathInContainer: tunDevice, CgroupPermissions: "rw"}}
	// An engine may have no-new-privileges as its default, which would disarm those two.
	host.SecurityOpt = []string{"seccomp=" + seccompProfile, "no-new-privileges=false"}
	if hasAppArmor {
		// Docker's own profile forbids mounts.
		host.SecurityOpt = append(host.SecurityOpt, appArmorRootless)
	}

	// A user namespace may mount /proc or /sys only if the container already has
	// one with nothing mounted over it. To be writable, that one must be writable
	// too. A privileged inner container, such as buildx's builder, needs that of /sys.
	host.MaskedPaths = []string{}
	host.ReadonlyPaths = []string{}
	host.Mounts = append(host.Mounts, mount.Mount{
		Type: mount.TypeBind, Source: "/sys", Target: rootOnlyDir + "/sys", BindOptions: &mount.BindOptions{NonRecursive: true},
	})
}

// openTun lets the daemon's user open a running sidecar's own node of the device,
// which has the mode of the host's. Some hosts keep that to root.
func (e *engine) openTun(ctx context.Context, sidecar *worker) error {
	chmod, err := e.api.ContainerExecCreate(ctx, sidecar.id, container.ExecOptions{User: "0:0", Cmd: []string{"chmod", "666", tunDevice}})
	if err != nil {
		return err
	}
	return e.api.ContainerExecStart(ctx, chmod.ID, container.ExecStartOptions{Detach: true})
}

// fallBackToUnconfined drops Ubuntu's AppArmor profile if a start failed for lack
// of it, and reports whether it did. No call tells which profiles an engine has.
func fallBackToUnconfined(host *container.HostConfig, startErr error) bool {
	i := slices.Index(host.SecurityOpt, appArmorRootless)
	if i < 0 || !strings.Contains(strings.ToLower(startErr.Error()), "apparmor") {
		return false
	}
	host.SecurityOpt[i] = appArmorUnconfined
	return true
}

// subordinateIDs returns the text of /etc/subuid or /etc/subgid, whose ranges
// become the inner ids from 1 up. The runner's id stays itself, so that
// `docker run --user "$(id -u)"` can write to the workspace, as on a hosted runner.
// The others become ids above those of the host's accounts.
func subordinateIDs(runnerID int) string {
	var text strings.Builder
	addRange := func(first, count int) {
		if count > 0 {
			fmt.Fprintf(&text, "%s:%d:%d\n", daemonAccount, first, count)
		}
	}
	addRange(daemonID+1, runnerID-1)
	addRange(runnerID, 1)
	addRange(daemonID+runnerID+1, lastInnerID-runnerID)
	return text.String()
}

// daemonAccount is the name of daemonID.
const daemonAccount = "pitcrew-docker"

// checkRootlessRunner refuses a runner whose files the daemon's containers could not write to.
func checkRootlessRunner(uid, gid int) error {
	if min(uid, gid) >= 1 && max(uid, gid) <= lastInnerID {
		return nil
	}
	return fmt.Errorf("it runs as user %d and group %d, but a rootless Docker daemon can share files only with ids from 1 to %d: "+
		"give the image a USER in that range, or set docker.sidecar.privileged", uid, gid, lastInnerID)
}
