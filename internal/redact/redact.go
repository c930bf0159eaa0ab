// Package redact finds what looks like a secret in a user's text.
package redact

import "github.com/pitcrew/pitcrew/internal/lazy"

const tokenPattern = `(?s)gh[pousr]_[A-Za-z0-9_]{8,}|github_pat_\w{8,}|-----BEGIN [A-Z ]*PRIVATE KEY.*`

var (
	tokenForm  = lazy.Regexp(tokenPattern)
	secretForm = lazy.Regexp(tokenPattern + `|^[0-9a-f]{40}$|//[^/@\s]*:[^/@\s]*@`)
)

// HasToken reports whether text holds one of GitHub's tokens, or a private key.
func HasToken(text string) bool { return tokenForm().MatchString(text) }

// HasSecret is like [HasToken], and also knows a token of the old form and a password in a URL.
func HasSecret(text string) bool { return secretForm().MatchString(text) }

// Secrets masks what [HasSecret] finds, in a message that may repeat a user's text.
func Secrets(message string) string { return secretForm().ReplaceAllString(message, "[secret]") }
