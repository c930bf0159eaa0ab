package starter

import (
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/text/inert"
)

var needsQuotes = regexp.MustCompile(`[^\w./-]`)

// NextSteps returns the commands that take a user from this config to a running
// service. The path is the config's, or empty if commands find it by default.
func (c Config) NextSteps(path string, getenv func(name string) string) []string {
	if needsQuotes.MatchString(path) {
		path = inert.ShellWord(path)
	}
	command := func(words ...string) string {
		if path != "" {
			words = append(words, "--config", path)
		}
		return "pitcrew " + strings.Join(words, " ")
	}
	service := "systemd"
	if runtime.GOOS == "darwin" {
		service = "launchd"
	}
	return slices.Concat(c.tokenSteps(getenv), []string{command("doctor"), command("run"), command("service", service) + "  # to keep it running"})
}

// tokenSteps returns what the user must still do for the config to have a token that works.
func (c Config) tokenSteps(getenv func(name string) string) []string {
	if c.TokenEnv != "" && getenv(c.TokenEnv) == "" {
		return []string{"export " + c.TokenEnv + "=...  # a token that may manage the runners there"}
	}
	// gh asks only for what a repository needs.
	scope := strings.Split(string(c.URL), "/")[3:]
	switch {
	case len(c.TokenCommand) == 0:
	case len(scope) == 1:
		return []string{"gh auth refresh --hostname " + c.URL.Host() + " --scopes admin:org"}
	case scope[0] == "enterprises":
		return []string{"gh auth refresh --hostname " + c.URL.Host() + " --scopes manage_runners:enterprise"}
	}
	return nil
}
