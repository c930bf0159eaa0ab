package discover_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/github/discover"
)

func TestRepositoriesHiddenBySingleSignOnAreNotTakenForNone(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		owner, err := discover.NewRepositories(w.token("https://github.com/acme", githubtest.Grant{}))
		require.NoError(t, err)
		partial := http.Header{"X-GitHub-SSO": {"partial-results; organizations=7"}}

		w.spoil(githubtest.Fault{Status: http.StatusOK, Header: partial, Body: `[]`})
		_, err = owner.List(t.Context())
		require.ErrorContains(t, err, "SAML single sign-on")

		w.spoil(githubtest.Fault{Status: http.StatusOK, Header: partial, Body: `[{"full_name":"acme/app","private":true,"permissions":{"admin":true}}]`})
		urls, err := owner.List(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []string{"https://github.com/acme/app"}, urls)
	})
}
