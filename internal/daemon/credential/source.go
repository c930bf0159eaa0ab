package credential

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/github/memo"
	"github.com/pitcrew/pitcrew/internal/github/tokencommand"
	"github.com/pitcrew/pitcrew/internal/text/textfile"
	"github.com/pitcrew/pitcrew/profile"
)

// renewalLifetime is how long scopes share one reading, so that a token which
// expires at a thousand repositories does not run its command a thousand times.
const renewalLifetime = 10 * time.Second

// A Source is where a token or an App's key is kept. Exactly one field is set.
type Source struct {
	variable           config.Variable
	tokenFile, keyFile config.Path
	command            config.Command
}

// A renewFunc reads a secret again. It is safe for concurrent use.
type renewFunc func(context.Context) (profile.Secret, error)

// SourceOf returns where a credential is kept.
func SourceOf(c config.Credential) Source {
	return Source{variable: c.TokenEnv, tokenFile: c.TokenFile, keyFile: c.App.PrivateKeyFile, command: c.TokenCommand}
}

// String leaves out a command's arguments, which may hold a secret.
func (s Source) String() string {
	switch {
	case s.variable != "":
		return "the variable " + string(s.variable)
	case s.tokenFile != "":
		return fmt.Sprintf("token_file %q", s.tokenFile)
	case s.keyFile != "":
		return fmt.Sprintf("private_key_file %q", s.keyFile)
	}
	return fmt.Sprintf("token_command %q", s.command.Argv()[0])
}

// renewer returns nil for a variable, which cannot change, and for a pipe, which has been emptied.
func (s Source) renewer() renewFunc {
	if s.command == (config.Command{}) && !isRegular(s.file()) {
		return nil
	}
	var last memo.Value[profile.Secret]
	return func(ctx context.Context) (profile.Secret, error) {
		return last.Get(ctx, func(ctx context.Context) (profile.Secret, time.Duration, error) {
			secret, err := s.read(ctx)
			return secret, renewalLifetime, err
		})
	}
}

func (s Source) file() config.Path { return cmp.Or(s.tokenFile, s.keyFile) }

func (s Source) read(ctx context.Context) (profile.Secret, error) {
	if s.file() == "" {
		token, err := tokencommand.Run(ctx, string(s.command.Dir), s.command.Argv())
		if err != nil {
			return profile.Secret{}, fmt.Errorf("token_command %w", err)
		}
		return token, nil
	}
	text, err := textfile.Read(string(s.file()))
	if err != nil {
		return profile.Secret{}, fmt.Errorf("the file %w", err)
	}
	return profile.NewSecret(string(text)), nil
}

func isRegular(path config.Path) bool {
	info, err := os.Stat(string(path))
	return err == nil && info.Mode().IsRegular()
}
