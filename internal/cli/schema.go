package cli

import "github.com/pitcrew/pitcrew/internal/daemon/config"

type schemaCommand struct{}

func (schemaCommand) Help() string {
	return `With the schema, an editor that has a YAML language server completes, explains and checks the keys. Only pitcrew validate finds conflicts between keys.

Example:

	pitcrew schema > pitcrew.schema.json

And as the config's first line:

	# yaml-language-server: $schema=pitcrew.schema.json`
}

func (schemaCommand) Run(in *invocation) error { return writeJSON(in.Stdout, config.JSONSchema()) }
