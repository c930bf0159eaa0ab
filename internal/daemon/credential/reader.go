// Package credential reads the tokens, keys and certificates that a config names, and reads them again when GitHub rejects them.
package credential

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/github/tokencommand"
	"github.com/pitcrew/pitcrew/internal/text/textfile"
	"github.com/pitcrew/pitcrew/profile"
)

// A Reader reads each file and runs each token command only once, because a file may be
// a pipe, or be rotated between two profiles. It is not safe for concurrent use.
type Reader struct {
	getenv     func(name string) string
	httpClient *http.Client
	files      map[config.Path][]byte
	commands   map[config.Command]commandResult
	// renewers are shared with clones. A secret that cannot be read again has nil.
	renewers map[Source]renewFunc
}

// A commandResult is the outcome of a token_command. A failure is kept too, as it may have been slow.
type commandResult struct {
	token profile.Secret
	err   error
}

// NewReader returns a reader that has read nothing. Its options carry httpClient, which may be nil.
func NewReader(getenv func(name string) string, httpClient *http.Client) *Reader {
	return &Reader{
		getenv:     getenv,
		httpClient: httpClient,
		files:      map[config.Path][]byte{},
		commands:   map[config.Command]commandResult{},
		renewers:   map[Source]renewFunc{},
	}
}

// Clone returns a reader that starts with what this one has read, for another goroutine.
func (r *Reader) Clone() *Reader {
	clone := *r
	clone.files = maps.Clone(r.files)
	clone.commands = maps.Clone(r.commands)
	clone.renewers = maps.Clone(r.renewers)
	return &clone
}

// Options returns the options that reach a site. With an error, key is the config key at fault.
func (r *Reader) Options(site config.Site) (_ github.Options, key string, err error) {
	options := github.Options{URL: string(site.URL), AllowPublic: site.AllowPublic, HTTPClient: r.httpClient}
	if site.CAFile != "" {
		options.RootCAs, err = r.TrimmedFile(site.CAFile)
		if err != nil {
			return options, site.CAKey, err
		}
	}
	var secret []byte
	switch c := site.Credential; {
	case c.TokenEnv != "":
		options.Token, err = r.variable(string(c.TokenEnv), site.URL)
	case c.TokenCommand != config.Command{}:
		options.Token, err = r.command(c.TokenCommand)
	case c.TokenFile != "":
		secret, err = r.TrimmedFile(c.TokenFile)
		options.Token = profile.NewSecret(string(secret))
	default:
		secret, err = r.TrimmedFile(c.App.PrivateKeyFile)
		options.App = &github.App{ClientID: c.App.ClientID, InstallationID: c.App.InstallationID, PrivateKey: profile.NewSecret(string(secret))}
	}
	source := SourceOf(site.Credential)
	options.Source = source.String()
	options.Renew = r.renewer(source)
	return options, site.Credential.Key, err
}

func (r *Reader) renewer(source Source) renewFunc {
	renew, known := r.renewers[source]
	if !known {
		renew = source.renewer()
		r.renewers[source] = renew
	}
	return renew
}

func (r *Reader) command(c config.Command) (profile.Secret, error) {
	result, ran := r.commands[c]
	if !ran {
		result.token, result.err = tokencommand.Run(context.Background(), string(c.Dir), c.Argv())
		r.commands[c] = result
	}
	return result.token, result.err
}

func (r *Reader) variable(name string, url config.URL) (profile.Secret, error) {
	token := strings.TrimSpace(r.getenv(name))
	switch {
	case token != "":
		return profile.NewSecret(token), nil
	case name != strings.ToUpper(name): // it may be a token of a form that is not known
		return profile.Secret{}, errors.New("names a variable that is empty or not set: write the variable's name, such as GITHUB_TOKEN, and not its value")
	default:
		return profile.Secret{}, NoTokenError{variable: name, host: url.Host()}
	}
}

// A NoTokenError says that a token's variable is empty. Its text continues a sentence whose subject is a config key.
type NoTokenError struct {
	variable, host string
	// CommandFlag is the flag that stands for token_command. Empty means that the config is a file.
	CommandFlag string
}

func (e NoTokenError) Error() string {
	login := strings.Join(tokencommand.GH(e.host), " ")
	setting := "`token_command: " + login + "`"
	if e.CommandFlag != "" {
		setting = e.CommandFlag + " '" + login + "'"
	}
	return fmt.Sprintf("needs a token, and %s is empty or not set: export it, with a token that may manage the scope's runners, "+
		"or use the gh login with %s", e.variable, setting)
}

// ErrEmptyFile continues a sentence whose subject is a config key.
var ErrEmptyFile = errors.New("names a file that is empty")

// TrimmedFile returns a file's text without the space around it. An empty file is an error.
func (r *Reader) TrimmedFile(path config.Path) ([]byte, error) {
	text, err := r.File(path)
	if err != nil {
		return nil, err
	}
	text = bytes.TrimSpace(text)
	if len(text) == 0 {
		return nil, ErrEmptyFile
	}
	return text, nil
}

// File returns a file's text. Its errors leave out the path, as a secret may have been pasted in its place.
func (r *Reader) File(path config.Path) ([]byte, error) {
	if text, ok := r.files[path]; ok {
		return text, nil
	}
	text, err := textfile.Read(string(path))
	if err != nil {
		return nil, fmt.Errorf("names a file that %w", err)
	}
	r.files[path] = text
	return text, nil
}
