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

	"github.com/pitcrew/pitcrew/internal/config"
	"github.com/pitcrew/pitcrew/internal/service"
)

const serviceTokenFile = "~/.config/pitcrew/token"

type serviceCommand struct {
	Kind string `arg:"" enum:"systemd,launchd" help:"systemd or launchd."`
	configFlag
	TokenFile string `placeholder:"FILE" help:"A file that holds the token, in place of the config's. Default: ~/.config/pitcrew/token, if the config takes it from a variable or from gh."`
}

func (serviceCommand) Help() string {
	return `The service runs this program as this user, and holds no secret. Stopping it leaves the workers running for the next start to adopt, whatever the config's shutdown says. Nothing is installed.

Examples:

	pitcrew service systemd | sudo tee /etc/systemd/system/pitcrew.service
	pitcrew service launchd > ~/Library/LaunchAgents/local.pitcrew.plist`
}

func (c serviceCommand) Run(in *invocation) error {
	doc, err := in.document(c.configFlag, "")
	if err != nil {
		return err
	}
	if doc == nil {
		return misuse(errors.New("there is no ./" + defaultFile + ": write one with `pitcrew init`, or name a config with --config"))
	}
	if _, err := in.checkOffline(doc); err != nil {
		return err
	}
	manager := service.Manager{Config: string(doc.Path()), Home: in.Getenv("HOME")}
	if !filepath.IsAbs(manager.Home) {
		return misuse(errors.New("HOME is not set to a whole path: run this in a shell of the user whom the service is to run as"))
	}
	if manager.TokenFile, err = c.replaceToken(in, doc); err != nil {
		return misuse(err)
	}
	if manager.Program, err = installedProgram(); err != nil {
		return fmt.Errorf("find this program: %w", err)
	}
	manager.User = fmt.Sprint(os.Getuid())
	if account, err := user.LookupId(manager.User); err == nil {
		manager.User = account.Username
	}
	var logins []string
	manager.Env, logins = service.Environment(in.Getenv)

	render, start := manager.Systemd, "sudo systemctl daemon-reload && sudo systemctl enable --now pitcrew"
	if c.Kind == "launchd" {
		render, start = manager.Launchd, "launchctl bootstrap gui/$(id -u) ~/Library/LaunchAgents/local.pitcrew.plist"
	}
	text, err := render()
	if err != nil {
		return misuse(err)
	}
	if _, err := io.WriteString(in.Stdout, text); err != nil {
		return err
	}
	writeLines(in.Stderr, "warning: ", serviceWarnings(doc.File, manager.TokenFile, logins))
	fmt.Fprintln(in.Stderr, "Once it is saved, start it with: "+start)
	return nil
}

// replaceToken returns the file that stands in for the config's token, or "" if none has to.
func (c serviceCommand) replaceToken(in *invocation, doc *config.Document) (string, error) {
	if c.TokenFile == "" && !slices.ContainsFunc(doc.Sites().Tokens(), needsShell) {
		return "", nil
	}
	dirs, err := in.workDirs()
	if err != nil {
		return "", err
	}
	file, err := config.ParsePath(cmp.Or(c.TokenFile, serviceTokenFile), dirs)
	if err != nil {
		return "", fmt.Errorf("--token-file %w", err)
	}
	// The flag's own text is checked, as a token may have been pasted for its file.
	doc.Override(config.Flag{Name: "--token-file", Key: config.TokenFileKey, Values: []string{cmp.Or(c.TokenFile, serviceTokenFile)}}, dirs)
	_, err = in.checkOffline(doc)
	return string(file), err
}

// needsShell reports whether a token is there only for a user who has logged in, as gh's keyring is.
func needsShell(c config.Credential) bool {
	return c.TokenEnv != "" || filepath.Base(c.TokenCommand.Argv()[0]) == "gh"
}

// installedProgram prefers this program's name in PATH, which outlasts an upgrade that moves a link's target.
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

// serviceWarnings names what a service would lack.
func serviceWarnings(file config.File, tokenFile string, logins []string) (all []string) {
	if info, err := os.Stat(tokenFile); tokenFile != "" && err != nil {
		all = append(all, fmt.Sprintf("the service reads its token from %s: save the token there, for this user alone to read", tokenFile))
	} else if err == nil && info.Mode()&0o044 != 0 {
		all = append(all, fmt.Sprintf("other users can read %s: run chmod 600 on it", tokenFile))
	}
	variables := []config.Variable{file.ListenTokenEnv, file.Alerts.URLEnv}
	for _, p := range file.Profiles {
		variables = append(variables, p.Value.Docker.Proxy.HTTP.Variable, p.Value.Docker.Proxy.HTTPS.Variable)
		for _, e := range p.Value.Env {
			variables = append(variables, e.Value.Variable)
		}
	}
	for _, name := range distinct(variables) {
		all = append(all, fmt.Sprintf("the config reads the variable %s, and the service will not start without it: name a file in its place", name))
	}
	for _, name := range logins {
		all = append(all, name+" holds a login, so it is left out: set it for the service where other users cannot read it")
	}
	return all
}
