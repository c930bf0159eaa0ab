package redact

import "strings"

// Lines returns an error's message a line at a time, with no secret.
func Lines(err error) []string {
	return strings.Split(strings.TrimSpace(Secrets(err.Error())), "\n")
}
