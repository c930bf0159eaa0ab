package target_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/schedules/target"
)

func TestParseReadsWhatPeoplePaste(t *testing.T) {
	const hub = target.DefaultServer
	for text, want := range map[string]target.Target{
		"acme":                                 {Owner: "acme"},
		"acme/*":                               {Owner: "acme"},
		"\ufeff`Acme/App.js`\r\n":              {Owner: "acme", Name: "app.js"},
		"acme/app.GIT/":                        {Owner: "acme", Name: "app"},
		"acme/.github":                         {Owner: "acme", Name: ".github"},
		"github.com/acme":                      {Server: hub, Owner: "acme"},
		"git@github.com:acme/app.git":          {Server: hub, Owner: "acme", Name: "app"},
		"https://github.com/orgs/acme/people":  {Server: hub, Owner: "acme"},
		"<https://git.example.com/acme/app#x>": {Server: "https://git.example.com", Owner: "acme", Name: "app"},
		"https://github.com/acme/app/actions/workflows/Night%20ly.yml?query=x":  {Server: hub, Owner: "acme", Name: "app", Workflow: "Night ly.yml"},
		"https://github.com/acme/app/blob/main/.github/workflows/sync.yaml#L12": {Server: hub, Owner: "acme", Name: "app", Workflow: "sync.yaml"},
		"https://github.com/acme/app/actions/runs/42/job/7":                     {Server: hub, Owner: "acme", Name: "app", Run: 42},
	} {
		got, err := target.Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
}

func TestParseRefusesWhatNamesNoOnePlace(t *testing.T) {
	for _, text := range []string{
		"", "acme/", "acme/.git", "acme/..", "acme/app/../vault", "acme/app%2f..", "acme/a*", "/acme/app", "acme app", "github.com",
		"http://git.example.com/acme/app", "https://github.com/enterprises/acme", "https://github.com/acme/app/actions/runs/99999999999999999999",
	} {
		_, err := target.Parse(text)
		assert.Error(t, err, text)
	}
}

func TestServerHasOneSpelling(t *testing.T) {
	for text, want := range map[string]string{
		"GitHub.com":                         target.DefaultServer,
		"https://api.github.com/":            target.DefaultServer,
		"https://api.acme.ghe.com":           "https://acme.ghe.com",
		"https://git.example.com:443/api/v3": "https://git.example.com",
		"http://127.0.0.1:8080":              "http://127.0.0.1:8080",
	} {
		got, err := target.Server(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	_, err := target.Server("http://git.example.com")
	assert.Error(t, err)
}
