// Package workerenv has the rules for a profile's env, which are the same on every backend.
package workerenv

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/profile"
)

// MaxVariable leaves room under Linux's 128 KiB for one environment variable.
const MaxVariable = 120 << 10

// maxTotal bounds all variables together. A shell reads its input a byte at a time,
// and macOS gives a program 1 MiB for its arguments and environment.
const maxTotal = 256 << 10

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	nameStart    = regexp.MustCompile(`^\w*.?`)
	// The worker scripts' own, and the runner's registration.
	reservedName = regexp.MustCompile(`(?i)^(PITCREW_(PREINSTALL|PRERUN|GATED|HOOK|LINE|DIR)$|ACTIONS_RUNNER_INPUT_)`)
)

// CheckVariable says why a worker cannot be given a variable of its profile's env. It shows no value.
func CheckVariable(name, value string) error {
	switch {
	case !variableName.MatchString(name):
		// What follows an equals sign, a colon or a space is probably a value.
		return fmt.Errorf("env has a bad name that starts %q: use only letters, digits and underscores, and no digit first", nameStart.FindString(name))
	case reservedName.MatchString(name):
		return fmt.Errorf("env.%s is set by PitCrew itself: remove it", name)
	case strings.Contains(value, "\x00"):
		return fmt.Errorf("env.%s contains a NUL byte, which is not allowed in a variable: encode the value, or save its file as UTF-8", name)
	case len(name)+len(value) > MaxVariable:
		return fmt.Errorf("env.%s has %d bytes, and the limit is %d: put large values in a file", name, len(value), MaxVariable)
	}
	return nil
}

// Exports returns the shell commands that export the variables, and an error for each that a worker cannot be given.
func Exports(env map[string]profile.Secret) (profile.Secret, error) {
	var commands strings.Builder
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(env)) {
		value := env[name].Reveal()
		problems = append(problems, CheckVariable(name, value))
		fmt.Fprintf(&commands, "export %s=%s\n", name, inert.ShellWord(value))
	}
	return profile.NewSecret(commands.String()), errors.Join(problems...)
}

// CheckTotal refuses variables that are too large together.
func CheckTotal(env map[string]profile.Secret) error {
	total := 0
	for name, value := range env {
		total += len(name) + len(value.Reveal())
	}
	if total > maxTotal {
		return fmt.Errorf("env has %d bytes in all, and the limit is %d: put large values in files", total, maxTotal)
	}
	return nil
}
