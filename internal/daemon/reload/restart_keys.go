package reload

import (
	"cmp"
	"reflect"

	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
)

const needsRestart = "cannot change while the manager runs: put the old value back, or restart"

// refuseRestartKeys records the keys of a new document that only a restart can change.
func refuseRestartKeys(current config.File, next *config.Document) {
	for _, key := range []struct {
		name string
		same bool
	}{
		{"admission.lock_dir", current.Admission.LockDir == next.Admission.LockDir},
		{"listen", cmp.Or(current.Listen, assemble.DefaultListen) == cmp.Or(next.Listen, assemble.DefaultListen)},
		{"listen_token_env", current.ListenTokenEnv == next.ListenTokenEnv},
		{"listen_token_file", current.ListenTokenFile == next.ListenTokenFile},
		{"history", current.History == next.History},
		{"mirror", current.Mirror == next.Mirror},
		{"alerts", reflect.DeepEqual(current.Alerts, next.Alerts)},
	} {
		if !key.same && !next.HasFault(key.name) {
			next.Refuse(key.name, needsRestart)
		}
	}
}

// refuseChangedSecrets refuses a new listen token or webhook URL, which a reload would not put in force.
func refuseChangedSecrets(current, next assemble.Setup) error {
	const problem = "names a file whose text has changed, but the text " + needsRestart
	doc := next.Local.Clone()
	if current.ListenToken.Reveal() != next.ListenToken.Reveal() {
		doc.Refuse(doc.ListenToken().Key, problem)
	}
	if current.WebhookURL.Reveal() != next.WebhookURL.Reveal() {
		doc.Refuse(doc.Webhook().Key, problem)
	}
	return doc.Err()
}
