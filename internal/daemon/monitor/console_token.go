package monitor

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/statefile"
	"github.com/pitcrew/pitcrew/profile"
)

// loadOrMakeConsoleToken returns the token in a state directory, or else a new one, which it saves there.
// With an error, the token is good but not saved.
func loadOrMakeConsoleToken(stateDir string) (profile.Secret, error) {
	path := filepath.Join(stateDir, assemble.ConsoleTokenFile)
	// One that other users could read may be known to them.
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.Mode().Perm()&0o077 == 0 {
		data, _ := os.ReadFile(path) // one that cannot be read is replaced
		text := strings.TrimSpace(string(data))
		if assemble.CheckToken(text) == nil {
			return profile.NewSecret(text), nil
		}
	}
	token := profile.NewSecret(rand.Text())
	return token, saveConsoleToken(stateDir, token)
}

func saveConsoleToken(stateDir string, token profile.Secret) error {
	return statefile.WritePrivate(filepath.Join(stateDir, assemble.ConsoleTokenFile), []byte(token.Reveal()+"\n"))
}
