package reload

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	listenToken = "made-up-listen-token"
	webhookURL  = "https://hooks.test/made-up"
)

func TestAReloadRefusesKeysThatNeedARestart(t *testing.T) {
	install(t, func(i *installation) {
		const base = "profiles: {a: }\nlisten_token_file: key\n"
		i.write("key", listenToken)
		i.write("hook", webhookURL)
		i.configure("acme", base)
		require.NoError(i, i.restart())
		for _, key := range []string{"listen: off", "history: off", "history: {max_age: 1d}", "alerts: {url_file: hook}"} {
			i.configure("acme", base+key)
			name, _, _ := strings.Cut(key, ":")
			assert.Regexp(i, `^f.yml:6:1: `+name+" "+needsRestart+"$", strings.Join(i.reloaded(false).Faults, "\n"))
		}
		i.configure("acme", base+"history: on")
		assert.Empty(i, i.reloaded(false).Faults)
		i.write("key", listenToken+"2")
		assert.Contains(i, strings.Join(i.reloaded(false).Faults, "\n"), "listen_token_file names a file whose text has changed")
	})
}
