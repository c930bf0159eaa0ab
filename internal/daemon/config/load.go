package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/internal/listlimit"
	"github.com/pitcrew/pitcrew/internal/text/textfile"
)

const (
	maxProfiles = listlimit.Default
	maxFaults   = 100
)

const secretProblem = "holds what looks like a secret, which is not shown: put a token in the variable that token_env names or in token_file, and a key in app.private_key_file"

// Load reads a config file. It returns an error if nothing in the file can be
// used. Other faults are kept for [Document.Err], so that the caller can add its own first.
func Load(path string, dirs Dirs) (*Document, error) { return Extensions{}.Load(path, dirs) }

// Load is like the function [Load], for a program that has these extensions.
func (x Extensions) Load(path string, dirs Dirs) (*Document, error) {
	var whole Path
	if err := whole.parse(path, dirs); err != nil {
		return nil, fmt.Errorf("the config's path %w", err)
	}
	data, err := textfile.Read(string(whole))
	if err != nil {
		return nil, fmt.Errorf("the config %s %w", path, err)
	}
	dirs.Work = filepath.Dir(string(whole))
	d, err := x.parse(path, data, dirs)
	if err == nil {
		d.path = whole
	}
	return d, err
}

func (x Extensions) parse(name string, data []byte, dirs Dirs) (*Document, error) {
	d := newDocument(name)
	d.extensions = x
	if !d.read(data, dirs) {
		return nil, d.Err()
	}
	if len(d.Profiles) == 0 && d.ProfilesFrom == nil && len(x.Profiles) == 0 {
		d.refuseMissing("profiles", "is missing or empty: name at least one, as in profiles: {linux: {labels: [self-hosted]}}")
	}
	return d, nil
}

// read fills the document, and reports whether enough was read for further checks.
func (d *Document) read(data []byte, dirs Dirs) bool {
	root := d.parseRoot(data)
	if root == nil {
		return false
	}
	if alias := unboundedAlias(root); alias != nil {
		d.refuseAt(positionOf(alias), "", "has an alias that contains itself, or aliases that expand to more than 16MiB: use fewer nested aliases")
		return false
	}
	if at, problem := firstTypo(root, data); problem != "" {
		d.refuseAt(at, "", problem)
		return false
	}
	return d.decode(root, dirs)
}

// parseRoot returns the root of the file's only YAML document. If there is none, it records a fault.
func (d *Document) parseRoot(data []byte) (root *yaml.Node) {
	stream := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var next yaml.Node
		switch err := stream.Decode(&next); {
		case errors.Is(err, io.EOF) && root == nil && d.remote:
			d.Refuse("", "is empty: to remove every profile, write profiles: {}")
			return nil
		case errors.Is(err, io.EOF) && root == nil:
			d.Refuse("", "is empty: it needs github.url, and a profile under profiles")
			return nil
		case errors.Is(err, io.EOF):
			return root
		case err != nil:
			at, problem := explainSyntax(err, data)
			d.refuseAt(at, "", problem)
			return nil
		case isEmpty(next.Content[0]):
		case root != nil:
			d.refuseAt(positionOf(&next), "", "has a second YAML document: remove this --- line, and keep one of each key")
			return nil
		default:
			root = next.Content[0]
		}
	}
}
