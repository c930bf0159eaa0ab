package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// Dirs are the folders that paths are relative to.
type Dirs struct {
	// Work is the absolute path of the folder that a relative path starts from.
	Work string
	// Home is what ~ stands for. Empty means that it is unknown.
	Home string
}

// Path is an absolute path on the manager's host.
type Path string

func (p *Path) parse(text string, dirs Dirs) error {
	first, rest, _ := strings.Cut(text, "/")
	switch {
	case first == "~" && dirs.Home == "":
		return errors.New("starts with ~, but HOME is not set: write the full path")
	case first == "~":
		text = filepath.Join(dirs.Home, rest)
	case strings.HasPrefix(first, "~"), strings.HasPrefix(first, "$"):
		return fmt.Errorf("starts with %s, but only ~/ is expanded: write the full path", quote(first))
	case !filepath.IsAbs(text):
		text = filepath.Join(dirs.Work, text)
	}
	*p = Path(filepath.Clean(text))
	return nil
}

// ParsePath reads a path. Its error is printed after the flag.
func ParsePath(text string, dirs Dirs) (path Path, err error) {
	err = path.parse(text, dirs)
	return path, err
}
