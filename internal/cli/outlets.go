package cli

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/daemon/alert"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/lifecycle/console"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	defaultListen  = "127.0.0.1:8484"
	listenOff      = "off"
	minTokenLength = 16
	needsRestart   = "cannot change while the manager runs: put it back, or restart"
)

// outlets are the secrets of listen and alerts. Each is empty if there is none, or it was not read.
type outlets struct{ token, webhook profile.Secret }

func (a assembler) outlets() (o outlets) {
	token, webhook := a.doc.ListenToken(), a.doc.Webhook()
	if listen := string(a.doc.Listen); listen != listenOff {
		if listen != "" && !console.Loopback(listen) && !token.Named() && !a.doc.Faulty("listen_token_env") && !a.doc.Faulty("listen_token_file") {
			a.doc.Refuse("listen", "is not a loopback address, so it needs a token of your own: set listen_token_file or listen_token_env in the config, or listen on 127.0.0.1")
		}
		o.token = a.readSource(token, checkToken)
	}
	o.webhook = a.readSource(webhook, func(text string) error {
		if _, err := alert.New(alert.Config{URL: profile.NewSecret(text)}); err != nil {
			return fmt.Errorf("is not usable: %w", err)
		}
		return nil
	})
	return o
}

func checkToken(text string) error {
	if len(text) < minTokenLength || strings.ContainsAny(text, "\r\n") {
		return fmt.Errorf("must give one line of at least %d characters: make one with `openssl rand -hex 32`", minTokenLength)
	}
	return nil
}

// readSource returns a secret that passes a check, or else records why there is none.
func (a assembler) readSource(s config.Source, check func(text string) error) profile.Secret {
	if a.offline || !s.Named() {
		return profile.Secret{}
	}
	var data []byte
	var err error
	if s.File != "" {
		data, err = a.file(s.File)
	} else if data = []byte(strings.TrimSpace(a.Getenv(string(s.Variable)))); len(data) == 0 {
		err = errors.New("names a variable that is empty or not set: export it, and write its name here, not its value")
	}
	if err == nil {
		err = check(string(data))
	}
	if err != nil {
		a.doc.Refuse(s.Key, err.Error())
		return profile.Secret{}
	}
	return profile.NewSecret(string(data))
}

// refuseRestarts records the keys of a new document that only a restart can change.
func refuseRestarts(current config.File, next *config.Document) {
	for _, key := range []struct {
		name string
		same bool
	}{
		{"admission.lock_dir", current.Admission.LockDir == next.Admission.LockDir},
		{"listen", cmp.Or(current.Listen, defaultListen) == cmp.Or(next.Listen, defaultListen)},
		{"listen_token_env", current.ListenTokenEnv == next.ListenTokenEnv},
		{"listen_token_file", current.ListenTokenFile == next.ListenTokenFile},
		{"history", current.History == next.History},
		{"alerts", reflect.DeepEqual(current.Alerts, next.Alerts)},
	} {
		if !key.same && !next.Faulty(key.name) {
			next.Refuse(key.name, needsRestart)
		}
	}
}

// refuseRotation refuses a secret that differs from the one in use, which must not pass for being in force.
func refuseRotation(current, next setup) error {
	const problem = "names a file whose text has changed, and that " + needsRestart
	doc := next.local.Clone()
	if current.outlets.token.Reveal() != next.outlets.token.Reveal() {
		doc.Refuse(doc.ListenToken().Key, problem)
	}
	if current.outlets.webhook.Reveal() != next.outlets.webhook.Reveal() {
		doc.Refuse(doc.Webhook().Key, problem)
	}
	return doc.Err()
}

func (s setup) alerts() alert.Config {
	keys := s.doc.Alerts
	return alert.Config{URL: s.outlets.webhook, Format: alert.Format(keys.Format), WithheldAfter: time.Duration(keys.WithheldAfter), On: keys.On}
}
