package config

import "regexp"

// secretForm matches GitHub's tokens, a private key, and a password in a URL.
var secretForm = regexp.MustCompile(`(?s)gh[pousr]_[A-Za-z0-9_]{8,}|github_pat_\w{8,}|^[0-9a-f]{40}$|-----BEGIN [A-Z ]*PRIVATE KEY.*|//[^/@\s]*:[^/@\s]*@`)

const secretProblem = "holds what looks like a secret, which is not shown: put a token in the variable that token_env names or in token_file, and a key in app.private_key_file"

// Redact masks what looks like a secret in a message that may repeat a user's text.
func Redact(message string) string { return secretForm.ReplaceAllString(message, "[secret]") }
