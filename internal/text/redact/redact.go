// Package redact finds what looks like a secret in a user's text.
package redact

import (
	"regexp"
	"slices"
	"strings"
)

const (
	// A token's prefix is also the end of ordinary words, as in highs_benchmark.
	// So what follows must be longer than most words, or inside a word longer than any.
	tokenPattern = `(?s)\bgh[pousr]_[A-Za-z0-9]{12}\w*|gh[pousr]_[A-Za-z0-9]{26}\w*|ghs_\d+_eyJ[\w.-]*|` +
		`github_pat_[A-Za-z0-9]{12}\w*|-----BEGIN [A-Z ]*PRIVATE KEY.*`
	oldTokenPattern = `^[0-9a-f]{40}$`
	loginPattern    = `//[^/@\s]*:[^/@\s]*@`
)

var (
	tokenForm    = regexp.MustCompile(tokenPattern)
	oldTokenForm = regexp.MustCompile(oldTokenPattern)
	loginForm    = regexp.MustCompile(loginPattern + `(?:sha256:)?`)
	secretForm   = regexp.MustCompile(tokenPattern + `|` + oldTokenPattern + `|` + loginPattern)
	// expansion matches what a shell or printf replaces with text from elsewhere.
	expansion = regexp.MustCompile(`\$[A-Za-z_]\w*|\$\d|\$\{[^}]*\}+|\$\([^)]*\)|\x60[^\x60]*\x60|%s`)
)

// HasToken reports whether text holds one of GitHub's tokens, or a private key.
func HasToken(text string) bool { return tokenForm.MatchString(text) }

// HasSecret is like [HasToken], and also knows a token of the old form and a password in a URL.
func HasSecret(text string) bool {
	return HasToken(text) || oldTokenForm.MatchString(text) || slices.ContainsFunc(loginForm.FindAllString(text, -1), writesSecret)
}

// writesSecret reports whether a match of loginForm spells its secret out.
func writesSecret(login string) bool {
	if strings.HasSuffix(login, "@sha256:") { // an image's tag and digest
		return false
	}
	literal := expansion.ReplaceAllString(login, "")
	if literal == login {
		return true
	}
	_, password, _ := strings.Cut(literal, ":")
	password = strings.Trim(password, `"'\@`)
	// With GitHub's fixed password, the user is the token.
	return password != "" && password != "x-oauth-basic"
}

// Secrets masks what [HasSecret] finds, and any other login in a URL, in a message that may repeat a user's text.
func Secrets(message string) string { return secretForm.ReplaceAllString(message, "[secret]") }
