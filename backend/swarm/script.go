package swarm

import "strings"

const (
	// maxVariable leaves room under Linux's 128 KiB for one environment variable.
	maxVariable = 120 << 10
	// maxExports leaves room for the rest of the script in a secret's 500 KiB.
	maxExports = 256 << 10
)

// quote returns text as one word of shell.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
