package cli

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/pitcrew/pitcrew/internal/daemon/config"
)

const (
	defaultProfile = "pitcrew"
	urlKey         = "github.url"
	labelsKey      = "profiles.*.labels"
)

// profileFlags stand in for a config of one profile. Each is text for the key
// in its tag, so that a flag and its key are read alike.
type profileFlags struct {
	URL          []string `key:"github.url" placeholder:"URL" help:"The repository, organization or enterprise to serve. May be repeated."`
	Name         string   `key:"profiles.*" placeholder:"NAME" help:"The profile's name and first label. Default: pitcrew."`
	Labels       []string `key:"profiles.*.labels" placeholder:"LABEL" help:"Labels to serve besides 'self-hosted', 'linux' and the architecture."`
	Image        string   `key:"profiles.*.image" placeholder:"IMAGE" help:"The workers' image. Default: GitHub's runner image."`
	Max          string   `key:"profiles.*.max" placeholder:"N" help:"The most workers at once. Default: ${default_max}."`
	Hot          string   `key:"profiles.*.hot" placeholder:"N" help:"How many idle workers to keep ready. Default: 0."`
	CPUs         string   `key:"profiles.*.resources.cpus" name:"cpus" placeholder:"N" help:"Each worker's CPU limit. Default: none."`
	Memory       string   `key:"profiles.*.resources.memory" placeholder:"SIZE" help:"Each worker's memory limit, such as 4GiB. Default: none."`
	IdleTimeout  string   `key:"profiles.*.idle_timeout" placeholder:"TIME" help:"How long a spare worker waits for a job. Default: 2m."`
	RunnerGroup  string   `key:"profiles.*.runner_group" placeholder:"NAME" help:"The runner group. Default: GitHub's default group."`
	TokenFile    string   `key:"github.token_file" placeholder:"FILE" help:"A file that holds the token. Overrides the config file. Default: the variable GITHUB_TOKEN."`
	TokenCommand string   `key:"github.token_command" placeholder:"COMMAND" help:"A command that prints the token, such as 'gh auth token'."`
	AllowPublic  bool     `key:"github.allow_public" help:"Serve a public repository. Its forks can then run code on this host."`
	StateDir     string   `key:"state_dir" placeholder:"DIR" help:"Where to keep state. Default: the user's state directory."`
	Listen       string   `key:"listen" placeholder:"ADDRESS" help:"Where to serve the console and metrics, or 'off'. Default: ${default_listen}."`
	Instance     string   `key:"instance" placeholder:"NAME" help:"A suffix for scale set names that is unique to this host, or 'auto'."`
	Shutdown     string   `key:"shutdown" choices:"drain,detach,terminate" placeholder:"MODE" help:"How to stop: 'drain' (the default), 'detach' or 'terminate'. Overrides the config file."`
}

// givenKeys returns the flags on the command line that stand for keys.
func givenKeys(line *kong.Context) (given []*kong.Flag) {
	for _, step := range line.Path {
		if step.Flag != nil && step.Flag.Tag.Has("key") {
			given = append(given, step.Flag)
		}
	}
	return given
}

// replacesFile reports whether a flag can only be used instead of a config file. The other two override
// a key of the file, because a service has its own way to stop and to get its token.
func replacesFile(flag *kong.Flag) bool {
	key := flag.Tag.Get("key")
	return key != config.ShutdownKey && key != config.TokenFileKey
}

// keyFlags returns all of the command's flags that stand for keys, given or not.
func keyFlags(line *kong.Context) (flags []config.Flag) {
	given := givenKeys(line)
	for _, f := range line.Flags() {
		if !f.Tag.Has("key") {
			continue
		}
		flag := config.Flag{Name: "--" + f.Name, Key: f.Tag.Get("key")}
		if flag.Key == labelsKey {
			flag.Values = hostLabels(runtime.GOARCH)
		}
		if list, ok := reflect.TypeAssert[[]string](f.Target); ok {
			flag.Values = append(flag.Values, list...)
		} else if slices.Contains(given, f) && !strings.HasSuffix(flag.Key, "*") {
			flag.Values = []string{fmt.Sprint(f.Target.Interface())}
		}
		flags = append(flags, flag)
		if flag.Key == urlKey { // so that a missing token is not blamed on a key that nobody wrote
			flags = append(flags, config.Flag{Name: flag.Name, Key: "github.token_env"})
		}
	}
	return flags
}

// hostLabels are the labels that GitHub's runner would give itself in a
// container on this host, and that existing workflows therefore ask for.
func hostLabels(goarch string) []string {
	if goarch == "amd64" {
		goarch = "x64"
	}
	return []string{"self-hosted", "linux", goarch}
}
