package cli

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pitcrew/pitcrew/internal/daemon/config"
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

func (a assembler) findPrivate(local *config.Document, sites config.Sites, stateDir string, o outlets) (p private) {
	for _, source := range []config.Source{local.ListenToken(), local.Webhook()} {
		p.variables, p.files = append(p.variables, source.Variable), append(p.files, source.File)
	}
	if stateDir != "" {
		p.files = append(p.files, config.Path(filepath.Join(stateDir, consoleTokenFile)))
	}
	p.secrets = []string{o.token.Reveal(), o.webhook.Reveal()}
	entries, paths := slices.Clone(local.GitHub), []string{stateDir, string(local.Admission.LockDir)}
	for _, each := range local.Profiles {
		entries = append(entries, each.Value.GitHub...)
		if each.Value.HasLiterals() {
			paths = append(paths, string(local.Path()))
		}
	}
	for _, entry := range entries { // one that no scope uses is a credential all the same
		p.variables, p.files = append(p.variables, entry.TokenEnv), append(p.files, entry.TokenFile)
		if entry.App != nil {
			p.files = append(p.files, entry.App.PrivateKeyFile)
		}
	}
	for _, site := range slices.Concat(sites.Top, slices.Concat(sites.ByProfile...)) {
		if p.variables = append(p.variables, site.Credential.TokenEnv); a.offline || a.doc.Faulty(site.Credential.Key) {
			continue
		}
		options, _, _ := a.options(site) // its scope reports the fault
		if p.secrets = append(p.secrets, options.Token.Reveal()); options.App != nil {
			p.secrets = append(p.secrets, options.App.PrivateKey.Reveal())
		}
	}
	for _, file := range p.files {
		paths = append(paths, string(file))
	}
	return private{distinct(p.variables), distinct(p.files), distinct(p.secrets), distinct(paths)}
}

// distinct returns each text once, in order, less the empty one.
func distinct[T ~string](texts []T) []T {
	slices.Sort(texts)
	return slices.DeleteFunc(slices.Compact(texts), func(text T) bool { return text == "" })
}

// holds reports whether a file is a credential's, by any of its names.
func (p private) holds(path config.Path) bool {
	info, err := os.Stat(string(path))
	return slices.ContainsFunc(p.files, func(file config.Path) bool {
		other, missing := os.Stat(string(file))
		return file == path || err == nil && missing == nil && os.SameFile(info, other)
	})
}

var errCredential = errors.New("would give workers PitCrew's own GitHub credential, listen token or webhook URL, which no job may have: give jobs one of their own, from another variable or file")

// handout returns the text that a value gives to workers. Offline, it reads nothing.
func (a assembler) handout(v config.Value) (string, error) {
	text := v.Literal
	switch {
	case slices.Contains(a.private.variables, v.Variable), v.File != "" && a.private.holds(v.File):
		return "", errCredential
	case a.offline:
	case v.Variable != "":
		if text = a.Getenv(string(v.Variable)); text == "" {
			return "", errors.New(`names a variable that is empty or not set for the manager: export it, or write "" for an empty value`)
		}
	case v.File != "":
		data, err := a.text(v.File)
		if err != nil {
			return "", err
		}
		if bytes.ContainsRune(data, utf8.RuneError) {
			return "", errors.New("names a file that is not UTF-8 text: save it as that, or encode it")
		}
		if line, ended := bytes.CutSuffix(data, []byte("\n")); ended {
			data = bytes.TrimSuffix(line, []byte("\r"))
		}
		text = string(data)
	}
	if slices.ContainsFunc(a.private.secrets, func(secret string) bool { return strings.Contains(text, secret) }) {
		return "", errCredential
	}
	return text, nil
}

// secret returns a key's value, or else records why it has none.
func (a assembler) secret(key string, v config.Value) profile.Secret {
	text, err := a.handout(v)
	if err != nil {
		a.doc.Refuse(key, err.Error())
	}
	if text == "" {
		return profile.Secret{}
	}
	return profile.NewSecret(text)
}

// content returns the text of a file of settings, or "" for no file. It is no secret, so it is read offline too.
func (a assembler) content(key string, path config.Path) string {
	a.offline = false
	text := a.secret(key, config.Value{File: path}).Reveal()
	if path != "" && strings.TrimSpace(text) == "" && !a.doc.Faulty(key) {
		a.doc.Refuse(key, errEmptyFile.Error())
	}
	return text
}

func (a assembler) env(key string, env config.Env) map[string]profile.Secret {
	values := map[string]profile.Secret{}
	for _, e := range env {
		values[e.Name] = a.secret(key+".env."+e.Name, e.Value)
	}
	return values
}
