package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/github/tokencommand"
	"github.com/pitcrew/pitcrew/internal/text/textfile"
	"github.com/pitcrew/pitcrew/profile"
)

// A keyring reads the secrets and certificates that a config names, each file once:
// a file may be a pipe, or be rotated between two profiles. So too with each command.
type keyring struct {
	Process
	files    map[config.Path][]byte
	commands map[config.Command]printed
	// renewals are shared with clones. That of a secret which cannot be read again is nil.
	renewals map[origin]renewal
}

// printed is what came of a token_command. A failure is kept too, as it may have been slow.
type printed struct {
	token profile.Secret
	err   error
}

func newKeyring(p Process) keyring {
	return keyring{p, map[config.Path][]byte{}, map[config.Command]printed{}, map[origin]renewal{}}
}

// clone returns a keyring with what this one has read, for another goroutine.
func (k keyring) clone() keyring {
	return keyring{k.Process, maps.Clone(k.files), maps.Clone(k.commands), maps.Clone(k.renewals)}
}

// options returns a site's options. With an error it returns the key at fault.
func (k keyring) options(site config.Site) (_ github.Options, key string, err error) {
	options := github.Options{URL: string(site.URL), AllowPublic: site.AllowPublic, HTTPClient: k.HTTPClient}
	if site.CAFile != "" {
		if options.RootCAs, err = k.file(site.CAFile); err != nil {
			return options, site.CAKey, err
		}
	}
	var secret []byte
	switch c := site.Credential; {
	case c.TokenEnv != "":
		options.Token, err = k.variable(string(c.TokenEnv), site.URL)
	case c.TokenCommand != config.Command{}:
		options.Token, err = k.command(c.TokenCommand)
	case c.TokenFile != "":
		secret, err = k.file(c.TokenFile)
		options.Token = profile.NewSecret(string(secret))
	default:
		secret, err = k.file(c.App.PrivateKeyFile)
		options.App = &github.App{ClientID: c.App.ClientID, InstallationID: c.App.InstallationID, PrivateKey: profile.NewSecret(string(secret))}
	}
	from := originOf(site.Credential)
	options.Source = from.String()
	options.Renew = k.renewal(from)
	return options, site.Credential.Key, err
}

func (k keyring) renewal(from origin) renewal {
	renew, known := k.renewals[from]
	if !known {
		renew = from.renewal()
		k.renewals[from] = renew
	}
	return renew
}

func (k keyring) command(c config.Command) (profile.Secret, error) {
	result, ran := k.commands[c]
	if !ran {
		result.token, result.err = tokencommand.Run(context.Background(), string(c.Dir), c.Argv())
		k.commands[c] = result
	}
	return result.token, result.err
}

func (k keyring) variable(name string, url config.URL) (profile.Secret, error) {
	token := strings.TrimSpace(k.Getenv(name))
	switch {
	case token != "":
		return profile.NewSecret(token), nil
	case name != strings.ToUpper(name): // it may be a token of a form that is not known
		return profile.Secret{}, errors.New("names a variable that is empty or not set: write the variable's name, such as GITHUB_TOKEN, and not its value")
	default:
		return profile.Secret{}, fmt.Errorf("needs a token, and %s is empty or not set: export it, with a token that may manage the scope's runners, "+
			"or use the gh login with --token-command '%s' (token_command in a config)", name, strings.Join(tokencommand.GH(url.Host()), " "))
	}
}

var errEmptyFile = errors.New("names a file that is empty")

// file returns a file's text less the space around it.
func (k keyring) file(path config.Path) ([]byte, error) {
	text, err := k.text(path)
	if text = bytes.TrimSpace(text); err == nil && len(text) == 0 {
		return nil, errEmptyFile
	}
	return text, err
}

// text leaves the path out of its errors, as a secret may have been pasted in its place.
func (k keyring) text(path config.Path) ([]byte, error) {
	return remember(k.files, nil, path, func() ([]byte, error) {
		text, err := textfile.Read(string(path))
		if err != nil {
			return nil, fmt.Errorf("names a file that %w", err)
		}
		return text, nil
	})
}
