package service

import (
	"fmt"
	"slices"
	"strings"
)

const unit = `# Made by pitcrew service systemd. Save it as /etc/systemd/system/pitcrew.service.
[Unit]
Description=PitCrew: single-use GitHub Actions runners
Wants=network-online.target
# Only an order, so that the manager outlives a restart of the engine.
After=network-online.target docker.service
StartLimitIntervalSec=0

[Service]
User=%s
# As in the user's shell, so that both find the same state directory and engine.
%s# Stopping leaves the workers running, and the next start adopts them.
ExecStart=%s
ExecReload=%s
KillMode=process
TimeoutStopSec=%d
Restart=always
RestartSec=5

[Install]
WantedBy=multi-user.target
`

// Systemd returns a system unit.
func (m Manager) Systemd() (string, error) {
	var env strings.Builder
	for _, pair := range m.Env {
		env.WriteString("Environment=" + word(pair) + "\n")
	}
	// Unlike a bare SIGHUP, the command fails when the config is refused.
	reload := []string{m.Program, "reload", "--config", m.Config}
	return fmt.Sprintf(unit, strings.ReplaceAll(m.User, "%", "%%"), env.String(), commandLine(m.argv()), commandLine(reload), stopSeconds), m.check()
}

func commandLine(argv []string) string {
	// systemd refuses quotes and backslashes in a program's path, and does not unescape $ there.
	if strings.ContainsAny(argv[0], `"'\$`) {
		argv = slices.Concat([]string{"/bin/sh", "-c", `exec "$0" "$@"`}, argv)
	}
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = word(strings.ReplaceAll(arg, "$", "$$"))
	}
	return strings.Join(words, " ")
}

// word keeps text from being split, unescaped or taken for a specifier.
func word(text string) string {
	text = strings.ReplaceAll(text, "%", "%%")
	if !strings.ContainsAny(text, ` "'\;`) {
		return text
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}
