package docker

import (
	"encoding/json"
	goflag "flag"
	"os"
	"slices"
	"testing"

	"github.com/moby/profiles/seccomp"
	"github.com/opencontainers/runtime-spec/specs-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = goflag.Bool("update", false, "write seccomp.json")

// namespaceCalls are all that a rootless sidecar may call besides what any container may.
var namespaceCalls = []string{
	"clone", "setns", "unshare", "sethostname", "setdomainname",
	"chroot", "pivot_root", "mount", "umount2",
	"fsconfig", "fsmount", "fsopen", "fspick", "mount_setattr", "move_mount", "open_tree",
}

func TestSeccompProfileIsDockersDefaultWithNamespacesAndMounts(t *testing.T) {
	const notImplemented uint = 38
	profile := seccomp.DefaultProfile()
	// The sidecar has none of the capabilities that these ask for, and the rules that filter clone's flags give way.
	profile.Syscalls = slices.DeleteFunc(profile.Syscalls, func(rule *seccomp.Syscall) bool {
		needsCapability := rule.Includes != nil && len(rule.Includes.Caps) > 0
		return needsCapability || slices.Contains(rule.Names, "clone")
	})
	profile.Syscalls = append(profile.Syscalls,
		&seccomp.Syscall{LinuxSyscall: specs.LinuxSyscall{Names: namespaceCalls, Action: specs.ActAllow}},
		// runc does without a keyring only if the kernel seems to have none.
		&seccomp.Syscall{LinuxSyscall: specs.LinuxSyscall{Names: []string{"keyctl"}, Action: specs.ActErrno, ErrnoRet: new(notImplemented)}},
	)
	want, err := json.Marshal(profile)
	require.NoError(t, err)
	if *update {
		require.NoError(t, os.WriteFile("seccomp.json", append(want, '\n'), 0o644))
		return
	}
	assert.JSONEq(t, string(want), seccompProfile, "run go generate")
}
