// Package service writes the files that have systemd or launchd keep a manager running.
package service

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// stopSeconds is how long a manager may take to detach. Killing it then costs no job either.
const stopSeconds = 60

// A Manager is how one is to be run. Its paths are absolute.
type Manager struct {
	Program, Config string
	// TokenFile stands in for the config's token. Empty means the config's own credentials.
	TokenFile  string
	User, Home string
	// Env holds NAME=VALUE pairs, with no secret.
	Env []string
}

// argv detaches whatever the config says: a drain would outlast any stop
// time-out while it takes no jobs, and terminate would fail them.
func (m Manager) argv() []string {
	argv := []string{m.Program, "run", "--config", m.Config, "--shutdown", "detach"}
	if m.TokenFile != "" {
		argv = append(argv, "--token-file", m.TokenFile)
	}
	return argv
}

// check refuses text that a unit or XML cannot hold.
func (m Manager) check() error {
	for _, text := range slices.Concat(m.argv(), m.Env, []string{m.User, m.Home}) {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			return fmt.Errorf("%q has a control character or is not UTF-8, which a service's file cannot hold: rename it", text)
		}
	}
	return nil
}
