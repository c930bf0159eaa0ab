package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/cli/service"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
)

const serviceTokenFile = "~/.config/pitcrew/token"

type serviceCommand struct {
	Kind string `arg:"" enum:"systemd,launchd" help:"'systemd' or 'launchd'."`
	configFlag
	TokenFile string `placeholder:"FILE" help:"The service's token file. Default: ~/.config/pitcrew/token, if the config uses a variable or 'gh'."`
}

func (serviceCommand) Help() string {
	return `The service runs this program as this user, and holds no secret. Stopping it leaves the workers running for the next start to adopt, whatever the config's shutdown says. Nothing is installed.

Examples:

	pitcrew service systemd | sudo tee /etc/systemd/system/pitcrew.service
	pitcrew service launchd > ~/Library/LaunchAgents/local.pitcrew.plist`
}

func (c serviceCommand) Run(in *invocation) error {
	doc, err := in.readConfig(c.configFlag, "")
	if err != nil {
		return err
	}
	if doc == nil {
		return program.Misuse(errNoFile)
	}
	if !isRegularFile(doc) {
		return program.Misuse(errors.New("the config is not a regular file, so a service cannot read it at each start: save it to a file, and name that with --config"))
	}
	checked, err := assemble.Check(in.environment(), doc, nil)
	if err != nil {
		return err
	}
	manager := service.Manager{Config: string(doc.Path()), Home: in.Getenv("HOME")}
	if !filepath.IsAbs(manager.Home) {
		return program.Misuse(errors.New("HOME is not set to an absolute path: run this as the user that the service will run as"))
	}
	manager.TokenFile, err = c.replaceToken(in, doc)
	if err != nil {
		return program.Misuse(err)
	}
	manager.Program, err = installedProgram()
	if err != nil {
		return fmt.Errorf("find this program: %w", err)
	}
	manager.User = fmt.Sprint(os.Getuid())
	if account, err := user.LookupId(manager.User); err == nil {
		manager.User = account.Username
	}
	var logins []string
	manager.Env, logins = service.Environment(in.Getenv)
	agentWarnings := c.addAgent(in, &manager, checked.Locations)

	render := manager.Systemd
	start := "sudo systemctl daemon-reload && sudo systemctl enable --now pitcrew"
	if c.Kind == "launchd" {
		render = manager.Launchd
		start = "launchctl bootstrap gui/$(id -u) ~/Library/LaunchAgents/local.pitcrew.plist"
	}
	text, err := render()
	if err != nil {
		return program.Misuse(err)
	}
	if _, err := io.WriteString(in.Stdout, text); err != nil {
		return err
	}
	writeLines(in.Stderr, "warning: ", slices.Concat(accountWarnings(manager, in.Getenv("SUDO_USER")), tokenFileWarnings(manager.TokenFile), variableWarnings(doc.File, logins), agentWarnings))
	fmt.Fprintln(in.Stderr, "Once it is saved, start it with: "+start)
	return nil
}

// addAgent gives the service the user's SSH agent, if an engine needs it and it outlives the login. It returns any warnings.
func (c serviceCommand) addAgent(in *invocation, manager *service.Manager, locations []assemble.Location) []string {
	if !slices.ContainsFunc(locations, overSSH) {
		return nil
	}
	socket, warning := service.Agent(in.Getenv, c.Kind == "launchd")
	if socket != "" {
		manager.Env = append(manager.Env, service.AgentVariable+"="+socket)
	}
	if warning == "" {
		return nil
	}
	return []string{warning}
}

// overSSH reports whether a location's engine has an ssh:// address, which may be a Docker context's. It contacts nothing.
func overSSH(p assemble.Location) bool {
	if p.Kind == config.OnTart {
		return false
	}
	api, address, err := dockerhost.NewClient(p.DockerHost, "docker.host")
	if err != nil {
		return false // the manager reports it
	}
	defer api.Close()
	return strings.HasPrefix(address, "ssh://")
}

// replaceToken returns the file that stands in for the config's token, or "" if none has to.
func (c serviceCommand) replaceToken(in *invocation, doc *config.Document) (string, error) {
	if c.TokenFile == "" && !slices.ContainsFunc(doc.Sites().Tokens(), needsLoginSession) {
		return "", nil
	}
	dirs, err := in.environment().Dirs()
	if err != nil {
		return "", err
	}
	file, err := config.ParsePath(cmp.Or(c.TokenFile, serviceTokenFile), dirs)
	if err != nil {
		return "", fmt.Errorf("--token-file %w", err)
	}
	// The flag's own text is checked, as a token may have been pasted for its file.
	doc.Override(config.Flag{Name: "--token-file", Key: config.TokenFileKey, Values: []string{cmp.Or(c.TokenFile, serviceTokenFile)}}, dirs)
	_, err = assemble.Check(in.environment(), doc, nil)
	return string(file), err
}

// needsLoginSession reports whether a token is available only in a login session, as one in gh's keyring is.
func needsLoginSession(c config.Credential) bool {
	return c.TokenEnv != "" || filepath.Base(c.TokenCommand.Argv()[0]) == "gh"
}

// installedProgram prefers this program's name in PATH, which still works after an upgrade that changes a link's target.
func installedProgram() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	named, _ := exec.LookPath("pitcrew")
	mine, _ := os.Stat(self)
	if found, err := os.Stat(named); err == nil && filepath.IsAbs(named) && os.SameFile(mine, found) {
		return named, nil
	}
	return self, nil
}
