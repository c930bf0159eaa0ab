package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/mem"

	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/cli/starter"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/runson"
	"github.com/pitcrew/pitcrew/internal/github/tokencommand"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/internal/text/redact"
)

type initCommand struct {
	Scope    string   `arg:"" name:"url" optional:"" help:"The repository, organization or enterprise to serve."`
	URL      string   `placeholder:"URL" help:"The same, as a flag."`
	Config   string   `short:"c" placeholder:"FILE" help:"The file to write. Default: ./pitcrew.yml."`
	Instance string   `placeholder:"NAME" help:"A name that distinguishes this host from others. Default: from its host name."`
	Labels   []string `placeholder:"LABEL" help:"Labels to serve besides self-hosted, the system and the architecture."`
	Backend  string   `placeholder:"NAME" choices:"docker,tart" help:"docker or tart. Default: tart on a Mac that has it, and otherwise docker."`

	NoPackages     bool  `help:"Add no compiler or other usual tools to the image."`
	NoDockerInJobs bool  `help:"Give jobs no Docker daemon."`
	NoMirror       bool  `help:"Keep no copy of the caches and actions that jobs download."`
	Build          *bool `negatable:"" help:"Pull and build the Docker image now. Default: only on a terminal."`
}

func (initCommand) Help() string {
	return `With no URL, it asks on a terminal. It never overwrites a file. On a terminal it then prepares the first Docker image; if that fails, the file stays and the exit status is 0. Otherwise it needs no network or engine. If no token variable is set and gh is logged in, the config uses that login.

Examples:

	pitcrew init
	pitcrew init https://github.com/acme/app
	pitcrew init --url github.com/acme --labels gpu --config gpu.yml
	pitcrew init github.com/acme --no-docker-in-jobs --no-build`
}

func (c initCommand) Run(in *invocation) error {
	if c.Scope != "" && c.URL != "" {
		return program.Misuse(errors.New("two URLs are given: keep one, and add the other to github.url in the file"))
	}
	if c.Config == "-" {
		return program.Misuse(errors.New("--config must name a file, as init does not write to standard output"))
	}
	c.Backend = cmp.Or(strings.ToLower(c.Backend), string(defaultBackend()))
	if kind := config.Backend(c.Backend); kind != config.OnDocker && kind != config.OnTart {
		return program.Misuse(errors.New("--backend must be docker or tart: for a swarm, start from docker and change backend in the file"))
	}
	if config.Backend(c.Backend) == config.OnTart && c.shouldBuild(in.Process) {
		return program.Misuse(errors.New("--build is only for Docker: leave it out, and `pitcrew run` pulls Tart's image"))
	}
	dirs, err := in.environment().Dirs()
	if err != nil {
		return err
	}
	name := cmp.Or(c.Config, assemble.DefaultFile)
	path, err := config.ParsePath(name, dirs)
	if err != nil {
		return program.Misusef("--config %w", err)
	}
	if _, err := os.Lstat(string(path)); err == nil { // before any question is asked
		return fileExistsError(name)
	}
	c.URL = cmp.Or(c.URL, c.Scope)
	if c.Instance == "" {
		hostname, _ := os.Hostname() // no name gives an instance too
		c.Instance = starter.Instance(hostname)
	}
	if c.URL == "" {
		if err := c.askForChoices(in); err != nil {
			return err
		}
	}
	first, checked, err := c.check(in, "")
	if err != nil {
		return err
	}
	first.Host = hostSize(first.Backend)
	first.Packages = !c.NoPackages
	first.DockerInJobs = !c.NoDockerInJobs
	first.Mirror = !c.NoMirror && first.Backend == config.OnDocker && sharesThisMachine("")
	first.TokenEnv, first.TokenCommand = in.findToken(first.URL)
	if err := createFile(string(path), first.YAML()); errors.Is(err, fs.ErrExist) {
		return fileExistsError(name)
	} else if err != nil {
		return fmt.Errorf("write the config: %w: name a file in a folder that this user can write with --config", err)
	}

	fmt.Fprintf(in.Stdout, "Wrote %s. Jobs reach it with:\n\n  runs-on: %s\n\n", inert.Flat(name), runson.Value(runson.Specs(checked.Config)[0]))
	if c.shouldBuild(in.Process) {
		in.prepareFirstImage(string(path), dirs)
	}
	fmt.Fprint(in.Stdout, "Next:\n\n")
	writeLines(in.Stdout, "  ", c.nextSteps(in, first, string(path)))
	return nil
}

func fileExistsError(name string) error {
	return fmt.Errorf("%s is already there, and init overwrites nothing: edit it, or name another file with --config", name)
}

func defaultBackend() config.Backend {
	if _, err := exec.LookPath("tart"); err == nil && runtime.GOOS == "darwin" {
		return config.OnTart
	}
	return config.OnDocker
}

// check reads the choices as a config's keys are read. A fault names the subject, or else the flag.
func (c initCommand) check(in *invocation, subject string) (starter.Config, assemble.Setup, error) {
	labels := hostLabels(runtime.GOARCH)
	var image []string
	if config.Backend(c.Backend) == config.OnTart {
		labels = []string{"self-hosted", "macos", "arm64"}
		image = []string{starter.TartImage}
	}
	doc := config.FromFlags(defaultProfile, []config.Flag{
		{Name: cmp.Or(subject, "--url"), Key: urlKey, Values: []string{c.URL}},
		{Name: cmp.Or(subject, "--instance"), Key: "instance", Values: []string{c.Instance}},
		{Name: cmp.Or(subject, "--labels"), Key: labelsKey, Values: slices.Concat(labels, c.Labels)},
		{Name: "--backend", Key: "profiles.*.backend", Values: []string{c.Backend}},
		{Name: "--backend", Key: "profiles.*.image", Values: image},
	}, config.Dirs{})
	checked, err := assemble.Check(in.environment(), doc, nil)
	if err != nil {
		return starter.Config{}, checked, err
	}
	keys := doc.Profiles[0].Value
	return starter.Config{URL: doc.GitHub[0].URL[0], Instance: doc.Instance, Profile: defaultProfile, Labels: keys.Labels, Backend: keys.Backend}, checked, nil
}

// askForChoices asks for each choice until the answer is valid.
func (c *initCommand) askForChoices(in *invocation) error {
	if !isTerminal(in.Stdin) {
		return program.Misuse(errors.New("there is no URL, and no terminal to ask on: give one, as in `pitcrew init --url https://github.com/acme/app`"))
	}
	// Check the flags first, so that a fault in one is not blamed on an answer.
	flags := *c
	flags.URL = "https://github.com/acme"
	if _, _, err := flags.check(in, ""); err != nil {
		return err
	}
	answers := bufio.NewScanner(in.Stdin)
	ask := func(question string, choice *string) error {
		usual := *choice
		for {
			fmt.Fprint(in.Stderr, question+": ")
			if !answers.Scan() {
				fmt.Fprintln(in.Stderr)
				return errors.New("there was no answer, so nothing is written")
			}
			*choice = cmp.Or(strings.TrimSpace(answers.Text()), usual)
			if *choice == "" {
				continue
			}
			_, _, err := c.check(in, "That")
			if err == nil {
				return nil
			}
			writeLines(in.Stderr, "", redact.Lines(err))
		}
	}
	if err := ask("The URL of a repository, organization or enterprise", &c.URL); err != nil {
		return err
	}
	return ask("A name for this host ["+c.Instance+"]", &c.Instance)
}

// hostSize returns this machine's size, or zero if workers run on another machine or in a VM.
func hostSize(backend config.Backend) starter.Size {
	memory, err := mem.VirtualMemory()
	if err != nil || (backend == config.OnDocker && !sharesThisMachine("")) {
		return starter.Size{}
	}
	return starter.Size{CPUs: int64(runtime.NumCPU()), Memory: int64(memory.Total)}
}

// findToken returns the variable that is to hold the token, or else the command that prints it.
func (p Process) findToken(url config.URL) (variable string, command []string) {
	if p.Getenv(config.DefaultTokenEnv) != "" {
		return config.DefaultTokenEnv, nil
	}
	if p.Getenv("GH_TOKEN") != "" && url.Host() == "github.com" {
		return "GH_TOKEN", nil
	}
	if _, err := tokencommand.Run(context.Background(), "", tokencommand.GH(url.Host())); err == nil {
		return "", tokencommand.GH(url.Host())
	}
	return config.DefaultTokenEnv, nil
}

// createFile writes a new file, or leaves none. O_EXCL also refuses a link that leads nowhere.
func createFile(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = cmp.Or(err, file.Close()); err != nil {
		_ = os.Remove(path) // the first error is the one to report
	}
	return err
}

var needsQuotes = regexp.MustCompile(`[^\w./-]`)

func (c initCommand) nextSteps(in *invocation, first starter.Config, path string) (steps []string) {
	scope := strings.Split(string(first.URL), "/")[3:]
	switch {
	case first.TokenEnv != "" && in.Getenv(first.TokenEnv) == "":
		steps = append(steps, "export "+first.TokenEnv+"=...  # a token that may manage the runners there")
	case first.TokenEnv != "":
	case len(scope) == 1: // gh asks only for what a repository needs
		steps = append(steps, "gh auth refresh --hostname "+first.URL.Host()+" --scopes admin:org")
	case scope[0] == "enterprises":
		steps = append(steps, "gh auth refresh --hostname "+first.URL.Host()+" --scopes manage_runners:enterprise")
	}
	var flag string
	if c.Config != "" {
		if needsQuotes.MatchString(path) {
			path = dockerhost.Quote(path)
		}
		flag = " --config " + path
	}
	kind := "systemd"
	if runtime.GOOS == "darwin" {
		kind = "launchd"
	}
	return append(steps, "pitcrew doctor"+flag, "pitcrew run"+flag, "pitcrew service "+kind+flag+"  # to keep it running")
}
