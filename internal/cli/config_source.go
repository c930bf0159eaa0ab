package cli

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
)

var errNoFile = errors.New("there is no ./" + assemble.DefaultFile + ": write one with `pitcrew init`, or name a config with --config")

// configFlag is taken by every command that reads a config.
type configFlag struct {
	Config string `short:"c" placeholder:"FILE" help:"The config file. Default: ./pitcrew.yml, if it exists."`
}

// readConfig reads the command's config from its file, or from the flags that
// stand in for one. It returns nil if there is neither.
func (in *invocation) readConfig(file configFlag, name string) (*config.Document, error) {
	dirs, err := in.environment().Dirs()
	if err != nil {
		return nil, err
	}
	given := givenKeys(in.line)
	first := slices.IndexFunc(given, replacesFile)
	switch {
	case first >= 0 && file.Config != "":
		return nil, program.Misusef("--config and --%s cannot be mixed: put the setting in the file, or use flags alone", given[first].Name)
	case first >= 0:
		return config.FromFlags(name, keyFlags(in.line), dirs), nil
	case file.Config == "":
		if _, err := os.Lstat(assemble.DefaultFile); errors.Is(err, os.ErrNotExist) {
			return nil, nil
		}
	}
	doc, err := config.Load(cmp.Or(file.Config, assemble.DefaultFile), dirs)
	if err != nil {
		return nil, program.Misuse(err)
	}
	for _, f := range given {
		doc.Override(config.Flag{Name: "--" + f.Name, Key: f.Tag.Get("key"), Values: []string{f.Target.String()}}, dirs)
	}
	return doc, nil
}

// isRegularFile reports whether a config can be read again. One from a pipe or standard input cannot.
func isRegularFile(doc *config.Document) bool {
	info, err := os.Stat(string(doc.Path()))
	return err == nil && info.Mode().IsRegular() && doc.Path() != "/dev/stdin"
}

// checkConfig reads a config, and checks it with no network, credential or engine. The notes say how its feeds are counted.
func (in *invocation) checkConfig(file configFlag) (_ assemble.Setup, notes []string, err error) {
	doc, err := in.readConfig(file, "")
	if err != nil {
		return assemble.Setup{}, nil, err
	}
	if doc == nil {
		return assemble.Setup{}, nil, program.Misuse(errNoFile)
	}
	return assemble.CheckWithSavedFeeds(in.environment(), doc)
}

func (p Process) environment() assemble.Environment {
	return assemble.Environment{Getenv: p.Getenv, HTTPClient: p.HTTPClient}
}
