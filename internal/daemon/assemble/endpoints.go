package assemble

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pitcrew/pitcrew/internal/daemon/alert"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/guard"
	"github.com/pitcrew/pitcrew/profile"
)

// Values of the listen key.
const (
	DefaultListen = "127.0.0.1:8484"
	ListenOff     = "off"
)

// ConsoleTokenFile is the file in the state directory that holds the console's token, if the config names none.
const ConsoleTokenFile = "console-token"

const minTokenLength = 16

// listenToken returns the token that guards the console and the metrics, if the config names one.
func (a assembler) listenToken() profile.Secret {
	listen := string(a.doc.Listen)
	if listen == ListenOff {
		return profile.Secret{}
	}
	source := a.doc.ListenToken()
	exposed := listen != "" && !guard.Loopback(listen)
	wantsToken := source.Named() || a.listenTokenHasFault()
	if exposed && !wantsToken {
		a.doc.Refuse("listen", "is not a loopback address, so it needs a token of your own: set listen_token_file or listen_token_env in the config, or listen on 127.0.0.1")
	}
	return a.checkedSecret(source, CheckToken)
}

func (a assembler) listenTokenHasFault() bool {
	return a.doc.HasFault("listen_token_env") || a.doc.HasFault("listen_token_file")
}

// CheckToken returns why a text cannot be the token of listen, or nil.
func CheckToken(text string) error {
	if len(text) < minTokenLength || strings.ContainsAny(text, "\r\n") {
		return fmt.Errorf("must give one line of at least %d characters: make one with `openssl rand -hex 32`", minTokenLength)
	}
	return nil
}

// webhookURL returns where alerts go, if the config says.
func (a assembler) webhookURL() profile.Secret {
	return a.checkedSecret(a.doc.Webhook(), func(text string) error {
		if _, err := alert.New(alert.Config{URL: profile.NewSecret(text)}); err != nil {
			return fmt.Errorf("is not usable: %w", err)
		}
		return nil
	})
}

// checkedSecret returns a secret that passes a check, or else records why there is none.
func (a assembler) checkedSecret(source config.Source, check func(text string) error) profile.Secret {
	if a.offline || !source.Named() {
		return profile.Secret{}
	}
	text, err := a.readSource(source)
	if err == nil {
		err = check(text)
	}
	if err != nil {
		a.doc.Refuse(source.Key, err.Error())
		return profile.Secret{}
	}
	return profile.NewSecret(text)
}

func (a assembler) readSource(source config.Source) (string, error) {
	if source.File != "" {
		data, err := a.secrets.TrimmedFile(source.File)
		return string(data), err
	}
	text := strings.TrimSpace(a.env.Getenv(string(source.Variable)))
	if text == "" {
		return "", errors.New("names a variable that is empty or not set: export it, and write its name here, not its value")
	}
	return text, nil
}
