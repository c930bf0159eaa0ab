package assemble

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	listenToken = "made-up-listen-token"
	webhookURL  = "https://hooks.test/made-up"
)

func withEndpoints(t *testing.T, profile, top string) (Setup, error) {
	t.Helper()
	return withFiles(t, t.TempDir(), "{a: {"+profile+"}}\n"+top, map[string]string{
		"own/token": listenToken + "\r\n", "own/hook": webhookURL + "\n", "copy": "to " + webhookURL,
	}).assemble(nil)
}

func TestListenAndAlertsAreCheckedAtLoad(t *testing.T) {
	const both = "listen_token_file: ~/own/token\nalerts: {url_file: ~/own/hook}"
	for _, c := range []struct{ profile, top, want string }{
		{"", "listen: :8484", "listen is not a loopback address"},
		{"", "listen: build.test:8484", "listen is not a loopback address"},
		{"", "listen: :8484\nlisten_token_env: UNSET", "listen_token_env names a variable that is empty"},
		{"", "listen_token_env: PASS", "at least 16 characters"},
		{"", "alerts: {url_env: PASS}", "alerts.url_env is not usable"},
		{"env: {A: {file: ~/own/token}}", both, "env.A would give workers"},
		{"env: {A: {file: ~/own/hook}}", both, "env.A would give workers"},
		{"env: {A: {file: ~/copy}}", both, "env.A would give workers"},
		{"env: {A: {file: ~/state/console-token}}", "", "env.A would give workers"},
		{"env: [PASS]", "listen: off\nlisten_token_env: PASS", "env.PASS would give workers"},
		{"docker: {mounts: ~/own}", both, "docker.mounts has"},
	} {
		_, err := withEndpoints(t, c.profile, c.top)
		require.ErrorContains(t, err, c.want, c)
		assert.NotRegexp(t, "hunter2|made-up", err.Error())
	}
	s, err := withEndpoints(t, "", "listen: :8484\n"+both)
	require.NoError(t, err)
	assert.Equal(t, listenToken, s.ListenToken.Reveal())
}
