package cli

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"github.com/pitcrew/pitcrew/profile"
)

const consoleTokenFile = "console-token"

// keptConsoleToken returns the token in a state directory, or else a new one, which it saves there.
// With an error, the token is good but not saved.
func keptConsoleToken(stateDir string) (profile.Secret, error) {
	path := filepath.Join(stateDir, consoleTokenFile)
	// One that other users could read may be known to them.
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.Mode().Perm()&0o077 == 0 {
		data, _ := os.ReadFile(path) // one that cannot be read is replaced
		if text := strings.TrimSpace(string(data)); checkToken(text) == nil {
			return profile.NewSecret(text), nil
		}
	}
	token := profile.NewSecret(rand.Text())
	return token, saveConsoleToken(stateDir, token)
}

func saveConsoleToken(stateDir string, token profile.Secret) error {
	return writePrivate(filepath.Join(stateDir, consoleTokenFile), []byte(token.Reveal()+"\n"))
}
