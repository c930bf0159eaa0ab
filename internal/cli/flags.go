package cli

import (
	"cmp"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/pitcrew/pitcrew/internal/config"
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
	Labels       []string `key:"profiles.*.labels" placeholder:"LABEL" help:"Labels to serve besides self-hosted, linux and the architecture."`
	Image        string   `key:"profiles.*.image" placeholder:"IMAGE" help:"The workers' image. Default: GitHub's runner image."`
	Max          string   `key:"profiles.*.max" placeholder:"N" help:"The most workers at once. Default: ${default_max}."`
	Hot          string   `key:"profiles.*.hot" placeholder:"N" help:"Idle workers to keep on top of demand. Default: 0."`
	CPUs         string   `key:"profiles.*.resources.cpus" name:"cpus" placeholder:"N" help:"Each worker's CPU limit. Default: none."`
	Memory       string   `key:"profiles.*.resources.memory" placeholder:"SIZE" help:"Each worker's memory limit, such as 4GiB. Default: none."`
	IdleTimeout  string   `key:"profiles.*.idle_timeout" placeholder:"TIME" help:"How long a surplus worker waits for a job. Default: 2m."`
	RunnerGroup  string   `key:"profiles.*.runner_group" placeholder:"NAME" help:"The runner group. Default: GitHub's default group."`
	TokenFile    string   `key:"github.token_file" placeholder:"FILE" help:"A file that holds the token. Default: the variable GITHUB_TOKEN. With run --config, it replaces the config's token."`
	TokenCommand string   `key:"github.token_command" placeholder:"COMMAND" help:"A command that prints the token, such as 'gh auth token'. No shell reads it."`
	AllowPublic  bool     `key:"github.allow_public" help:"Serve a public repository, whose forks can then run code on this host."`
	StateDir     string   `key:"state_dir" placeholder:"DIR" help:"Where to keep state. Default: the user's state directory."`
	Listen       string   `key:"listen" placeholder:"ADDRESS" help:"Where to serve the console, metrics and health checks, or off. Default: ${default_listen}."`
	Instance     string   `key:"instance" placeholder:"NAME" help:"A suffix for scale set names, so that several hosts can serve one profile."`
	Shutdown     string   `key:"shutdown" placeholder:"MODE" help:"What stopping does: drain (the default), detach or terminate. With run --config, it replaces the config's mode."`
}

// keyFlags returns the command's flags that stand for keys, and the name of the
// first that is on the command line, or "" if none is. An override does not count.
func keyFlags(line *kong.Context) (flags []config.Flag, first string) {
	given := map[*kong.Flag]bool{}
	for _, step := range line.Path {
		if step.Flag != nil && step.Flag.Tag.Has("key") && !isOverride(line, step.Flag) {
			given[step.Flag], first = true, cmp.Or(first, "--"+step.Flag.Name)
		}
	}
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
		} else if given[f] && !strings.HasSuffix(flag.Key, "*") {
			flag.Values = []string{fmt.Sprint(f.Target.Interface())}
		}
		flags = append(flags, flag)
		if flag.Key == urlKey { // so that a missing token is not blamed on a key that nobody wrote
			flags = append(flags, config.Flag{Name: flag.Name, Key: "github.token_env"})
		}
	}
	return flags, first
}

// isOverride reports whether a flag sets its key over a file's. A service
// stops, and gets its token, in its own way whatever the config says.
func isOverride(line *kong.Context, flag *kong.Flag) bool {
	key := flag.Tag.Get("key")
	return (key == config.ShutdownKey || key == config.TokenFileKey) && line.Command() == "run" &&
		slices.ContainsFunc(line.Path, func(step *kong.Path) bool { return step.Flag != nil && step.Flag.Name == "config" })
}

// overridden returns a reader of the config that applies the command line's overrides.
func (in *invocation) overridden(read func() (*config.Document, error)) func() (*config.Document, error) {
	return func() (*config.Document, error) {
		doc, err := read()
		if err != nil || in.line == nil {
			return doc, err
		}
		dirs, err := in.workDirs()
		for _, step := range in.line.Path {
			if f := step.Flag; f != nil && isOverride(in.line, f) {
				doc.Override(config.Flag{Name: "--" + f.Name, Key: f.Tag.Get("key"), Values: []string{f.Target.String()}}, dirs)
			}
		}
		return doc, err
	}
}

// workDirs returns what the paths on a command line are relative to.
func (p Process) workDirs() (config.Dirs, error) {
	work, err := os.Getwd()
	if err != nil {
		return config.Dirs{}, fmt.Errorf("find the working directory: %w", err)
	}
	return config.Dirs{Work: work, Home: p.Getenv("HOME")}, nil
}

// hostLabels are the labels that GitHub's runner would give itself in a
// container on this host, and that existing workflows therefore ask for.
func hostLabels(goarch string) []string {
	if goarch == "amd64" {
		goarch = "x64"
	}
	return []string{"self-hosted", "linux", goarch}
}
