package assemble

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/credential"
	"github.com/pitcrew/pitcrew/internal/daemon/peers"
	"github.com/pitcrew/pitcrew/profile"
)

// private is what no worker may be given.
type private struct {
	// variables and files hold credentials, and secrets is their text, as far as it was read.
	variables []config.Variable
	files     []config.Path
	secrets   []string
	// paths holds the files, and all else that no mount may expose, in order.
	paths []string
}

// findPrivate lists the daemon's credentials, and the paths that workers must not see.
func (a assembler) findPrivate(local *config.Document, sites config.Sites, stateDir string, group peers.Group, endpointSecrets ...profile.Secret) private {
	var p private
	sources := []config.Source{local.ListenToken(), local.Webhook()}
	for i, peer := range group.Peers {
		sources = append(sources, local.Peers.Token(i))
		p.secrets = append(p.secrets, peer.Token.Reveal())
	}
	for _, source := range sources {
		p.variables = append(p.variables, source.Variable)
		p.files = append(p.files, source.File)
	}
	if stateDir != "" {
		p.files = append(p.files, config.Path(filepath.Join(stateDir, ConsoleTokenFile)))
	}
	for _, secret := range endpointSecrets {
		p.secrets = append(p.secrets, secret.Reveal())
	}

	p.paths = []string{stateDir, string(local.Admission.LockDir)}
	entries := slices.Clone(local.GitHub)
	for _, each := range local.Profiles {
		entries = append(entries, each.Value.GitHub...)
		if each.Value.HasLiterals() {
			p.paths = append(p.paths, string(local.Path()))
		}
	}
	for _, entry := range entries { // one that no scope uses is a credential all the same
		p.variables = append(p.variables, entry.TokenEnv)
		p.files = append(p.files, entry.TokenFile)
		if entry.App != nil {
			p.files = append(p.files, entry.App.PrivateKeyFile)
		}
	}
	for _, site := range slices.Concat(sites.Top, slices.Concat(sites.ByProfile...)) {
		p.variables = append(p.variables, site.Credential.TokenEnv)
		if a.offline || a.doc.HasFault(site.Credential.Key) {
			continue
		}
		options, _, _ := a.secrets.Options(site) // its scope reports the fault
		p.secrets = append(p.secrets, options.Token.Reveal())
		if options.App != nil {
			p.secrets = append(p.secrets, options.App.PrivateKey.Reveal())
		}
	}
	for _, file := range p.files {
		p.paths = append(p.paths, string(file))
	}
	return private{distinct(p.variables), distinct(p.files), distinct(p.secrets), distinct(p.paths)}
}

// hasFile reports whether a file is a credential's, by any of its names.
func (p private) hasFile(path config.Path) bool {
	if slices.Contains(p.files, path) {
		return true
	}
	info, err := os.Stat(string(path))
	if err != nil {
		return false
	}
	return slices.ContainsFunc(p.files, func(file config.Path) bool {
		other, err := os.Stat(string(file))
		return err == nil && os.SameFile(info, other)
	})
}

// distinct returns each text once, sorted, without the empty one.
func distinct[T ~string](texts []T) []T {
	slices.Sort(texts)
	return slices.DeleteFunc(slices.Compact(texts), func(text T) bool { return text == "" })
}

var errCredential = errors.New("would give workers PitCrew's own GitHub credential, listen token, peer token or webhook URL, which no job may have: give jobs a separate secret, from another variable or file")

// workerValue returns the text that a value gives to workers. Offline, it reads nothing.
func (a assembler) workerValue(v config.Value) (string, error) {
	if slices.Contains(a.private.variables, v.Variable) || a.private.hasFile(v.File) {
		return "", errCredential
	}
	text, err := a.readValue(v)
	if err != nil {
		return "", err
	}
	if slices.ContainsFunc(a.private.secrets, func(secret string) bool { return strings.Contains(text, secret) }) {
		return "", errCredential
	}
	return text, nil
}

func (a assembler) readValue(v config.Value) (string, error) {
	switch {
	case a.offline:
	case v.Variable != "":
		text := a.env.Getenv(string(v.Variable))
		if text == "" {
			return "", errors.New(`names a variable that is empty or not set for the manager: export it, or write "" for an empty value`)
		}
		return text, nil
	case v.File != "":
		data, err := a.secrets.File(v.File)
		if err != nil {
			return "", err
		}
		if bytes.ContainsRune(data, utf8.RuneError) {
			return "", errors.New("names a file that is not UTF-8 text: save it as UTF-8, or encode it")
		}
		if line, ended := bytes.CutSuffix(data, []byte("\n")); ended {
			data = bytes.TrimSuffix(line, []byte("\r"))
		}
		return string(data), nil
	}
	return v.Literal, nil
}

// workerSecret returns a key's value, or else records why it has none.
func (a assembler) workerSecret(key string, v config.Value) profile.Secret {
	text, err := a.workerValue(v)
	if err != nil {
		a.doc.Refuse(key, err.Error())
	}
	if text == "" {
		return profile.Secret{}
	}
	return profile.NewSecret(text)
}

// settingsFile returns the text of a file of settings, or "" for no file. It is no secret, so it is read offline too.
func (a assembler) settingsFile(key string, path config.Path) string {
	a.offline = false
	text := a.workerSecret(key, config.Value{File: path}).Reveal()
	if path != "" && strings.TrimSpace(text) == "" && !a.doc.HasFault(key) {
		a.doc.Refuse(key, credential.ErrEmptyFile.Error())
	}
	return text
}

func (a assembler) workerEnv(key string, env config.Env) map[string]profile.Secret {
	values := map[string]profile.Secret{}
	for _, e := range env {
		values[e.Name] = a.workerSecret(key+".env."+e.Name, e.Value)
	}
	return values
}
