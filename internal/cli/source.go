package cli

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
)

const defaultFile = "pitcrew.yml"

var errNoFile = errors.New("there is no ./" + defaultFile + ": write one with `pitcrew init`, or name a config with --config")

// configFlag is taken by every command that reads a config.
type configFlag struct {
	Config string `short:"c" placeholder:"FILE" help:"The config file. Default: ./pitcrew.yml, if it exists."`
}

// document reads the command's config from its file, or from the flags that
// stand in for one. It returns nil if there is neither.
func (in *invocation) document(file configFlag, name string) (*config.Document, error) {
	dirs, err := in.workDirs()
	if err != nil {
		return nil, err
	}
	given := givenKeys(in.line)
	switch first := slices.IndexFunc(given, replacesFile); {
	case first >= 0 && file.Config != "":
		return nil, program.Misusef("--config and --%s cannot be mixed: put the setting in the file, or use flags alone", given[first].Name)
	case first >= 0:
		return config.FromFlags(name, keyFlags(in.line), dirs), nil
	case file.Config == "":
		if _, err := os.Lstat(defaultFile); errors.Is(err, os.ErrNotExist) {
			return nil, nil
		}
	}
	doc, err := config.Load(cmp.Or(file.Config, defaultFile), dirs)
	if err != nil {
		return nil, program.Misuse(err)
	}
	for _, f := range given {
		doc.Override(config.Flag{Name: "--" + f.Name, Key: f.Tag.Get("key"), Values: []string{f.Target.String()}}, dirs)
	}
	return doc, nil
}

// isSaved reports whether a config can be read again, as one from a pipe or standard input cannot.
func isSaved(doc *config.Document) bool {
	info, err := os.Stat(string(doc.Path()))
	return err == nil && info.Mode().IsRegular() && doc.Path() != "/dev/stdin"
}

// stateDir returns the directory that the config names, or else the user's.
func (p Process) stateDir(named config.Path) (string, error) {
	if named != "" {
		return string(named), nil
	}
	return userStateDir(runtime.GOOS, p.Getenv("XDG_STATE_HOME"), p.Getenv("HOME"))
}

func userStateDir(goos, xdg, home string) (string, error) {
	switch {
	case goos != "darwin" && filepath.IsAbs(xdg): // the XDG specification says to ignore a relative one
		return filepath.Join(xdg, "pitcrew"), nil
	case home == "":
		return "", errors.New("has no default, as HOME is not set: name a folder that this manager alone uses")
	case goos == "darwin":
		return filepath.Join(home, "Library", "Application Support", "pitcrew"), nil
	default:
		return filepath.Join(home, ".local", "state", "pitcrew"), nil
	}
}
