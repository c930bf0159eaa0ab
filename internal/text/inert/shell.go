package inert

import "strings"

// ShellWord makes text one word of a shell command.
func ShellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
