package config

import "github.com/pitcrew/pitcrew/internal/lazy"

// tokenForm matches GitHub's tokens and a private key.
var tokenForm = lazy.Regexp(`(?s)gh[pousr]_[A-Za-z0-9_]{8,}|github_pat_\w{8,}|-----BEGIN [A-Z ]*PRIVATE KEY.*`)

// secretForm also matches a token of the old form, and a password in a URL.
var secretForm = lazy.Regexp(tokenForm().String() + `|^[0-9a-f]{40}$|//[^/@\s]*:[^/@\s]*@`)

const secretProblem = "holds what looks like a secret, which is not shown: put a token in the variable that token_env names or in token_file, and a key in app.private_key_file"

// Redact masks what looks like a secret in a message that may repeat a user's text.
func Redact(message string) string { return secretForm().ReplaceAllString(message, "[secret]") }
