package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/cli/starter"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/instance"
	"github.com/pitcrew/pitcrew/internal/daemon/runson"
	"github.com/pitcrew/pitcrew/internal/text/redact"
)

type initCommand struct {
	Scope    string   `arg:"" name:"url" optional:"" help:"The repository, organization or enterprise to serve."`
	URL      string   `placeholder:"URL" help:"The same, as a flag."`
	Config   string   `short:"c" placeholder:"FILE" help:"The file to write. Default: ./pitcrew.yml."`
	Instance string   `placeholder:"NAME" help:"A name that is unique to this host. Default: from its host name."`
	Labels   []string `placeholder:"LABEL" help:"Labels to serve besides 'self-hosted', the system and the architecture."`
	Backend  string   `placeholder:"NAME" choices:"docker,tart" help:"'docker' or 'tart'. Default: Tart on a Mac that has it."`

	App    bool   `help:"Create a GitHub App to sign in as, through your browser."`
	KeyDir string `placeholder:"DIR" help:"Where --app saves the App's key. Default: ~/.config/pitcrew."`
	CAFile string `name:"ca-file" placeholder:"FILE" help:"Extra PEM certificates to trust for GitHub."`

	NoPackages     bool  `help:"Do not add the usual build tools to the image."`
	NoDockerInJobs bool  `help:"Do not give jobs a Docker daemon."`
	NoMirror       bool  `help:"Do not keep local copies of caches and actions."`
	Build          *bool `negatable:"" help:"Pull and build the Docker image now. Default: only on a terminal."`
}

func (initCommand) Help() string {
	return `With no URL, it asks for one on a terminal. It never overwrites a file. On a terminal it then prepares the first Docker image. If that fails, the file stays and the exit status is 0.

Without --app, the config uses a token variable, or else your gh login. --app also works over SSH, with a browser on another machine.

Examples:

	pitcrew init
	pitcrew init https://github.com/acme/app
	pitcrew init https://github.com/acme --app
	pitcrew init --url github.com/acme --labels gpu --config gpu.yml
	pitcrew init github.com/acme --no-docker-in-jobs --no-build`
}

func (c initCommand) Run(in *invocation) error {
	c.Backend = cmp.Or(strings.ToLower(c.Backend), string(starter.DefaultBackend()))
	if err := c.checkFlags(in.Process); err != nil {
		return program.Misuse(err)
	}
	file, err := c.locateFiles(in) // before any question is asked
	if err != nil {
		return err
	}
	c.URL = cmp.Or(c.URL, c.Scope)
	if c.Instance == "" {
		c.Instance = instance.OfHost()
	}
	answers := bufio.NewScanner(in.Stdin)
	if c.URL == "" {
		if err := c.askForChoices(in, answers); err != nil {
			return err
		}
	}
	if err := c.compose(in, &file); err != nil {
		return err
	}
	if c.App {
		err = c.writeWithApp(in, file, answers)
	} else {
		file.content.TokenEnv, file.content.TokenCommand = starter.FindToken(file.content.URL, in.Getenv)
		err = writeWithToken(in, file)
	}
	if err != nil {
		return err
	}

	if c.shouldBuild(in.Process) {
		in.prepareFirstImage(file.path, file.dirs)
	}
	var named string
	if c.Config != "" {
		named = file.path
	}
	fmt.Fprint(in.Stdout, "Next:\n\n")
	writeLines(in.Stdout, "  ", file.content.NextSteps(named, in.Getenv))
	return nil
}

// checkFlags refuses flags that cannot go together.
func (c initCommand) checkFlags(p Process) error {
	kind := config.Backend(c.Backend)
	switch {
	case c.Scope != "" && c.URL != "":
		return errors.New("two URLs were given: keep one, and add the other to github.url in the file")
	case c.Config == "-":
		return errors.New("--config must name a file, as init does not write to standard output")
	case kind != config.OnDocker && kind != config.OnTart:
		return errors.New("--backend must be docker or tart: for a swarm, start from docker and change backend in the file")
	case kind == config.OnTart && c.shouldBuild(p):
		return errors.New("--build is only for Docker: leave it out, and `pitcrew run` pulls Tart's image")
	case c.KeyDir != "" && !c.App:
		return errors.New("--key-dir is only for the key of a new App: add --app, or leave it out")
	}
	return nil
}

// locateFiles finds where the config goes, which must be free, and reads the certificates that it will name.
func (c initCommand) locateFiles(in *invocation) (firstFile, error) {
	dirs, err := in.environment().Dirs()
	if err != nil {
		return firstFile{}, err
	}
	name := cmp.Or(c.Config, assemble.DefaultFile)
	path, err := config.ParsePath(name, dirs)
	if err != nil {
		return firstFile{}, program.Misusef("--config %w", err)
	}
	if _, err := os.Lstat(string(path)); err == nil {
		return firstFile{}, fileExistsError(name)
	}
	file := firstFile{name: name, path: string(path), dirs: dirs}
	if c.CAFile != "" {
		file.content.CAFile, file.rootCAs, err = starter.ReadCertificates(c.CAFile, dirs)
		if err != nil {
			return firstFile{}, program.Misusef("--ca-file %w", err)
		}
	}
	return file, nil
}

// compose fills in all of the config but its credential.
func (c initCommand) compose(in *invocation, file *firstFile) error {
	first, checked, err := c.check(in, "")
	if err != nil {
		return err
	}
	localDocker := first.Backend == config.OnDocker && sharesThisMachine("")
	if localDocker || first.Backend == config.OnTart {
		first.Host = starter.HostSize()
	}
	first.CAFile = file.content.CAFile
	first.Packages = !c.NoPackages
	first.DockerInJobs = !c.NoDockerInJobs
	first.Mirror = !c.NoMirror && localDocker
	file.content = first
	file.runsOn = runson.Value(runson.Specs(checked.Config)[0])
	return nil
}

func writeWithToken(in *invocation, file firstFile) error {
	if err := file.create(); err != nil {
		return err
	}
	file.announce(in)
	return nil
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
func (c *initCommand) askForChoices(in *invocation, answers *bufio.Scanner) error {
	if !isTerminal(in.Stdin) {
		return program.Misuse(errors.New("no URL was given, and there is no terminal to ask for one: give it, as in `pitcrew init --url https://github.com/acme/app`"))
	}
	// Check the flags first, so that a fault in one is not blamed on an answer.
	flags := *c
	flags.URL = "https://github.com/acme"
	if _, _, err := flags.check(in, ""); err != nil {
		return err
	}
	ask := func(question string, choice *string) error {
		usual := *choice
		for {
			fmt.Fprint(in.Stderr, question+": ")
			if !answers.Scan() {
				fmt.Fprintln(in.Stderr)
				return errors.New("no answer was given, so nothing was written")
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
