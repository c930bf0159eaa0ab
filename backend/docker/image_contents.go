package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/moby/sys/user"
)

// These are in the runner's folder.
const (
	workDir = "_work"
	// externalsDir holds Node, which the runner mounts into a job's container.
	externalsDir = "externals"
)

// imageContents is what PitCrew needs to know about a profile's image.
type imageContents struct {
	env  []string
	user account
	// runnerDir is where run.sh is, or else where a hook is expected to put it.
	runnerDir string

	hasRunner bool
	// These are looked for only if there is a sidecar.
	hasExternals, hasToolCache, hasTempDir bool
}

type account struct {
	name, home string // name is empty if /etc/passwd has none
	uid, gid   int
}

func (c imageContents) variable(name string) string {
	for _, variable := range c.env {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

// toolCache is the folder that the runner will use.
func (c imageContents) toolCache() string {
	for _, name := range toolCacheVariables {
		if dir := c.variable(name); dir != "" {
			return path.Join("/", dir)
		}
	}
	return toolCacheDir
}

// toolCacheVariables are in the order in which the runner tries them.
var toolCacheVariables = []string{"RUNNER_TOOL_CACHE", "RUNNER_TOOLSDIRECTORY", "AGENT_TOOLSDIRECTORY"}

// toolCacheEnv returns the tool cache's variables that the options set, as NAME=VALUE.
func (s workerSettings) toolCacheEnv() []string {
	var env []string
	for _, name := range toolCacheVariables {
		if value, set := s.env[name]; set {
			env = append(env, name+"="+value.Reveal())
		}
	}
	return env
}

// contentsOf examines a new container of a profile's image.
func (b *Backend) contentsOf(ctx context.Context, id string) (imageContents, error) {
	e := b.engine
	inspected, err := e.api.ContainerInspect(ctx, id)
	if err != nil {
		return imageContents{}, err
	}
	has := func(name string) (exists bool) {
		if err == nil {
			exists, err = e.hasFile(ctx, id, name)
		}
		return exists
	}
	if !has("/bin/sh") {
		return imageContents{}, cmp.Or(err, errors.New("it has no /bin/sh: use an image with a POSIX shell"))
	}
	found := imageContents{env: append(b.settings.toolCacheEnv(), inspected.Config.Env...), runnerDir: b.settings.runnerDirs[0]}
	for _, dir := range b.settings.runnerDirs {
		if has(path.Join(dir, "run.sh")) {
			found.runnerDir = dir
			found.hasRunner = true
			break
		}
	}
	if b.settings.sidecar != nil {
		found.hasExternals = has(path.Join(found.runnerDir, externalsDir))
		found.hasToolCache = has(found.toolCache())
		found.hasTempDir = has(tempDir)
	}
	if err != nil {
		return found, err
	}
	found.user, err = e.accountOf(ctx, id, inspected.Config.User)
	found.user.home = path.Join("/", cmp.Or(found.variable("HOME"), found.user.home))
	return found, err
}

// accountOf finds the user that an image's USER line names, as the engine will.
func (e *engine) accountOf(ctx context.Context, id, userLine string) (account, error) {
	passwd, _, err := e.readFile(ctx, id, "/etc/passwd")
	if err != nil {
		return account{}, err
	}
	groups, _, err := e.readFile(ctx, id, "/etc/group")
	if err != nil {
		return account{}, err
	}
	runner, err := user.GetExecUser(userLine, &user.ExecUser{Home: "/"}, strings.NewReader(passwd), strings.NewReader(groups))
	if err != nil {
		return account{}, fmt.Errorf("find its user: %w", err)
	}
	found := account{home: runner.Home, uid: runner.Uid, gid: runner.Gid}
	entries, err := user.ParsePasswdFilter(strings.NewReader(passwd), func(u user.User) bool { return u.Uid == runner.Uid })
	if len(entries) > 0 {
		found.name = entries[0].Name
	}
	return found, err
}
