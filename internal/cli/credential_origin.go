package cli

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

// keepRenewal is how long scopes share one reading, so that a token which
// expires at a thousand repositories does not run its command a thousand times.
const keepRenewal = 10 * time.Second

// An origin is where a token or an App's key is kept. Exactly one field is set.
type origin struct {
	variable           config.Variable
	tokenFile, keyFile config.Path
	command            config.Command
}

// A renewal reads a secret again. It is safe for concurrent use.
type renewal func(context.Context) (profile.Secret, error)

func originOf(c config.Credential) origin {
	return origin{variable: c.TokenEnv, tokenFile: c.TokenFile, keyFile: c.App.PrivateKeyFile, command: c.TokenCommand}
}

// String leaves out a command's arguments, which may hold a secret.
func (o origin) String() string {
	switch {
	case o.variable != "":
		return "the variable " + string(o.variable)
	case o.tokenFile != "":
		return fmt.Sprintf("token_file %q", o.tokenFile)
	case o.keyFile != "":
		return fmt.Sprintf("private_key_file %q", o.keyFile)
	}
	return fmt.Sprintf("token_command %q", o.command.Argv()[0])
}

// renewal returns nil for a variable, which cannot change, and for a pipe, which has been emptied.
func (o origin) renewal() renewal {
	if o.command == (config.Command{}) && !isRegular(o.file()) {
		return nil
	}
	var last memo.Value[profile.Secret]
	return func(ctx context.Context) (profile.Secret, error) {
		return last.Get(ctx, func(ctx context.Context) (profile.Secret, time.Duration, error) {
			secret, err := o.read(ctx)
			return secret, keepRenewal, err
		})
	}
}

func (o origin) file() config.Path { return cmp.Or(o.tokenFile, o.keyFile) }

func (o origin) read(ctx context.Context) (profile.Secret, error) {
	if o.file() == "" {
		token, err := tokencommand.Run(ctx, string(o.command.Dir), o.command.Argv())
		if err != nil {
			return profile.Secret{}, fmt.Errorf("token_command %w", err)
		}
		return token, nil
	}
	text, err := textfile.Read(string(o.file()))
	if err != nil {
		return profile.Secret{}, fmt.Errorf("the file %w", err)
	}
	return profile.NewSecret(string(text)), nil
}

func isRegular(path config.Path) bool {
	info, err := os.Stat(string(path))
	return err == nil && info.Mode().IsRegular()
}
