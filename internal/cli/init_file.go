package cli

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/pitcrew/pitcrew/internal/cli/starter"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/internal/text/textfile"
)

// A firstFile is the config that init is about to write.
type firstFile struct {
	// name is as the user gave it, and path is absolute.
	name, path string
	dirs       config.Dirs
	content    starter.Config
	// rootCAs is the text of content.CAFile.
	rootCAs []byte
	runsOn  string
}

func (f firstFile) create() error {
	err := textfile.Create(f.path, f.content.YAML(), 0o644)
	switch {
	case errors.Is(err, fs.ErrExist):
		return fileExistsError(f.name)
	case err != nil:
		return unwritableError(err)
	}
	return nil
}

func (f firstFile) announce(in *invocation) {
	fmt.Fprintf(in.Stdout, "Wrote %s. To send a job here, put this in its workflow:\n\n  runs-on: %s\n\n", inert.Flat(f.name), f.runsOn)
}

func fileExistsError(name string) error {
	return fmt.Errorf("%s already exists, and init never overwrites a file: edit it, or name another file with --config", name)
}

func unwritableError(err error) error {
	return fmt.Errorf("write the config: %w: use --config to name a file in a folder that this user can write to", err)
}
