package assemble

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"

	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/credential"
)

// An Environment is what a config is assembled with, besides its own text.
type Environment struct {
	Getenv func(name string) string
	// HTTPClient carries the calls to GitHub. Nil means the library's own.
	HTTPClient *http.Client
	// Extensions are the embedding program's own parts.
	Extensions Extensions
}

func (e Environment) newSecretReader() *credential.Reader {
	return credential.NewReader(e.Getenv, e.HTTPClient)
}

// StateDir returns the directory that the config names, or else the user's.
func (e Environment) StateDir(named config.Path) (string, error) {
	if named != "" {
		return string(named), nil
	}
	return userStateDir(runtime.GOOS, e.Getenv("XDG_STATE_HOME"), e.Getenv("HOME"))
}

func userStateDir(goos, xdg, home string) (string, error) {
	switch {
	case goos != "darwin" && filepath.IsAbs(xdg): // the XDG specification says to ignore a relative one
		return filepath.Join(xdg, "pitcrew"), nil
	case home == "":
		return "", errors.New("has no default, as HOME is not set: set it to a folder that only this manager uses")
	case goos == "darwin":
		return filepath.Join(home, "Library", "Application Support", "pitcrew"), nil
	default:
		return filepath.Join(home, ".local", "state", "pitcrew"), nil
	}
}

// Dirs returns what the paths on a command line are relative to.
func (e Environment) Dirs() (config.Dirs, error) {
	work, err := os.Getwd()
	if err != nil {
		return config.Dirs{}, fmt.Errorf("find the working directory: %w", err)
	}
	return config.Dirs{Work: work, Home: e.Getenv("HOME")}, nil
}
