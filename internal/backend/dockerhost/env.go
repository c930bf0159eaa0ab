package dockerhost

import (
	"fmt"
	"regexp"
	"strings"
)

// MaxVariable leaves room under Linux's 128 KiB for one environment variable.
const MaxVariable = 120 << 10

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
		return fmt.Errorf("env.%s is PitCrew's to set: remove it", name)
	case strings.Contains(value, "\x00"):
		return fmt.Errorf("env.%s holds a NUL byte, which no variable can: encode the value, or save its file as UTF-8", name)
	case len(name)+len(value) > MaxVariable:
		return fmt.Errorf("env.%s has %d bytes, and the limit is %d: give jobs that much in a file", name, len(value), MaxVariable)
	}
	return nil
}

// Quote makes text one word of a shell command.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
