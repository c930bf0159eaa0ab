package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/cli/service"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
)

// accountWarnings warns if the current user or program is not one that a service should use.
func accountWarnings(m service.Manager, sudoer string) (all []string) {
	if m.User == "root" && sudoer != "" && sudoer != m.User {
		all = append(all, fmt.Sprintf("the service would run as root, with root's state and token: to run it as %s, leave out sudo", sudoer))
	}
	if strings.Contains(m.Program, "/go-build") {
		all = append(all, "the service points to a temporary program built by `go run`: install pitcrew, and run that")
	}
	return all
}

// tokenFileWarnings says what is wrong with the file that replaces the config's token, if there is one.
func tokenFileWarnings(path string) []string {
	info, err := os.Stat(path)
	switch {
	case path == "":
	case err == nil && info.IsDir():
		return []string{path + " is a folder: name the token's file with --token-file"}
	case err != nil || info.Size() == 0:
		return []string{"the service reads its token from " + path + ": save the token there, readable only by this user"}
	case info.Mode()&0o044 != 0:
		return []string{"other users can read " + path + ": run chmod 600 on it"}
	}
	return nil
}

// variableWarnings names the variables that a service would lack.
func variableWarnings(file config.File, logins []string) (all []string) {
	variables := []config.Variable{file.ListenTokenEnv, file.Alerts.URLEnv}
	for _, peer := range file.Peers {
		variables = append(variables, peer.TokenEnv)
	}
	for _, p := range file.Profiles {
		variables = append(variables, p.Value.Docker.Proxy.HTTP.Variable, p.Value.Docker.Proxy.HTTPS.Variable)
		for _, e := range p.Value.Env {
			variables = append(variables, e.Value.Variable)
		}
	}
	slices.Sort(variables)
	for _, name := range slices.Compact(variables) {
		if name == "" {
			continue
		}
		all = append(all, fmt.Sprintf("the config reads the variable %s, and the service will not start without it: use a file instead", name))
	}
	for _, name := range logins {
		all = append(all, name+" contains a login, so it is left out: set it for the service where other users cannot read it")
	}
	return all
}
