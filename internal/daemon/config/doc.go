// Package config reads PitCrew's YAML file, or the flags that replace it, into a [Document].
// Reading continues after a fault, so that one run reports them all, each with its line and column.
//
// # Adding a key
//
//  1. Add a field to a struct in keys.go (the top level), keys_profile.go or keys_backends.go.
//     Its yaml tag is the key, its type decides how the value is read, and its doc tag is its manual.
//     Put what a user types in single quotes there, and run go generate ./internal/manual.
//     Tag it remote:"ok" only if a file from a repository may set it, and show:"masked" if it may hold a secret.
//  2. If it conflicts with another key or needs one, add the rule to check.go.
//  3. Pass it to the library. to_profile.go does that for a profile's spec and capacity. Package
//     internal/daemon/assemble does it for the backends' options and for the top level.
//
// A key of a profile's spec also needs these, in the library:
//
//  1. Add a field to [profile.Spec], and say what empty means.
//  2. If it has a default, set that in [profile.Spec.WithDefaults].
//  3. Refuse bad values in [profile.Validate], which checks embedding programs' profiles too.
//  4. If it shapes a worker, add it to Shape in internal/lifecycle/plan/revision.go. That puts it in
//     the revision's hash, so that a change of it replaces hot and stopped workers.
//
// A new type of value gets a parse or a read method in a value_*.go file, and a case in schema_values.go.
//
// # The other files
//
//   - load.go, flags*.go and remote.go read a config from a file, from flags and from a repository.
//   - extensions.go checks it against what an embedding program adds.
//   - decode.go fills the structs, list_limits.go bounds each list, and document.go collects the faults.
//   - yaml_*.go and unknown_keys.go handle YAML itself, and explain common mistakes.
//   - site*.go and wildcard.go work out each profile's scopes and credentials.
//   - schema*.go, masked.go and changes.go derive the JSON Schema, a printable copy and a diff from the structs.
package config
