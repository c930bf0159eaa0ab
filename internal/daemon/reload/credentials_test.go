package reload

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/daemon/feed"
)

const appID = "Iv1.made-up"

// A credentialKind is a way to give a credential in the file "secret".
type credentialKind struct {
	yaml string
	// source is what a remedy calls it.
	source string
	// issue has GitHub accept a new secret, and revoke the one before.
	issue func(*installation) string
	// unknown returns a well-formed secret that GitHub does not accept.
	unknown func(*installation) string
}

func credentialKinds() map[string]credentialKind {
	token := func(yaml, source string) credentialKind {
		var last string
		issue := func(i *installation) string {
			i.github.RevokeToken(last)
			last = i.github.AddToken(githubtest.Grant{})
			return last + "\n"
		}
		return credentialKind{yaml, source, issue, func(*installation) string { return "made-up" }}
	}
	return map[string]credentialKind{
		"token_file":    token("token_file: secret", `the token from token_file "`),
		"token_command": token("token_command: [sh, -c, 'echo >>runs; cat secret']", `the token from token_command "sh"`),
		"app": {
			yaml:   "app: {client_id: " + appID + ", private_key_file: secret}",
			source: `the key from private_key_file "`,
			issue: func(i *installation) string {
				text, public := i.newKey()
				i.github.RotateAppKey(appID, public)
				return text
			},
			unknown: func(i *installation) string {
				text, _ := i.newKey()
				return text
			},
		},
	}
}

func (i *installation) newKey() (string, *rsa.PublicKey) {
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	require.NoError(i, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})), &key.PublicKey
}

// withEachKind starts a manager at a scope, with each kind of credential in turn.
func withEachKind(t *testing.T, scope, rest string, test func(*installation, credentialKind)) {
	t.Helper()
	for name, kind := range credentialKinds() {
		t.Run(name, func(t *testing.T) {
			install(t, func(i *installation) {
				i.github.AddApp(githubtest.App{ClientID: appID, Installations: map[int64]githubtest.Grant{7: {}}})
				i.github.AddRepository(githubtest.Repository{Name: "acme/app"})
				i.push("profiles: {remote: }")
				i.write("secret", kind.issue(i))
				i.write("f.yml", fmt.Sprintf("state_dir: state\nshutdown: detach\ngithub: {url: git.test/%s, %s}\n%s", scope, kind.yaml, rest))
				require.NoError(i, i.restart())
				test(i, kind)
			})
		})
	}
}

// everyTokenExpires outlasts all that a credential has been exchanged for.
const everyTokenExpires = 3 * time.Hour

func (i *installation) runsAJob(repository, label string) {
	i.Helper()
	job := i.github.Queue(githubtest.JobSpec{Repository: repository, Labels: []string{label}, Duration: time.Second})
	time.Sleep(2 * time.Minute)
	assert.Equal(i, githubtest.Succeeded, job.State().Phase)
}

func (i *installation) firstPoolDetail() string {
	status, err := i.manager.Status(i.Context())
	require.NoError(i, err)
	return status.Pools[0].Detail
}

func TestAReplacedCredentialReachesListenersAndFeedsWithNoReload(t *testing.T) {
	withEachKind(t, "acme/*", fromRepository, func(i *installation, kind credentialKind) {
		i.write("secret", kind.issue(i))
		time.Sleep(everyTokenExpires)
		i.runsAJob("acme/app", "local")

		i.push("profiles: {pushed: }")
		i.github.AddRepository(githubtest.Repository{Name: "acme/new"})
		time.Sleep(2 * feed.OwnerInterval)
		i.expect("", "local acme/app", "local acme/new", "pushed acme/app", "pushed acme/new")
		i.runsAJob("acme/new", "pushed")
		assert.Zero(i, i.log.count("cannot be fetched"))
	})
}

func TestARejectedCredentialNamesItsSourceAndRecoversOnceThatIsReplaced(t *testing.T) {
	withEachKind(t, "acme", "profiles: {a: }", func(i *installation, kind credentialKind) {
		next := kind.issue(i)
		time.Sleep(everyTokenExpires)
		assert.Contains(i, i.firstPoolDetail(), kind.source)

		require.NoError(i, os.Remove(filepath.Join(i.dir, "secret")))
		time.Sleep(time.Minute)
		assert.Regexp(i, "was rejected.*could not be read again.*[Nn]o such file", i.firstPoolDetail())

		i.write("secret", next)
		i.runsAJob("acme/app", "a")
	})
}

func TestScopesThatShareACommandRenewWithOneRun(t *testing.T) {
	install(t, func(i *installation) {
		kind := credentialKinds()["token_command"]
		i.write("secret", kind.issue(i))
		i.write("f.yml", "state_dir: state\ngithub: {url: [git.test/a, git.test/b, git.test/c], "+kind.yaml+"}\nprofiles: {a: }")
		require.NoError(i, i.restart())
		i.write("secret", kind.issue(i))
		time.Sleep(everyTokenExpires)
		i.runsAJob("c/app", "a")
		runs, err := os.ReadFile(filepath.Join(i.dir, "runs"))
		require.NoError(i, err)
		assert.Len(i, runs, 2, "one at the start, and one after the rejection")
	})
}

func TestRenewalFollowsAReloadToAnotherFileWithTheSameToken(t *testing.T) {
	install(t, func(i *installation) {
		i.configure("acme", "profiles: {a: }")
		require.NoError(i, i.restart())
		i.write("moved", i.github.Token())
		i.write("f.yml", "state_dir: state\ngithub: {url: git.test/acme, token_file: moved}\nprofiles: {a: }")
		require.Empty(i, i.reloaded(false).Faults)

		i.github.RevokeToken(i.github.Token())
		i.write("moved", i.github.AddToken(githubtest.Grant{}))
		time.Sleep(everyTokenExpires)
		i.runsAJob("acme/app", "a")
	})
}

func TestAReloadRefusesARejectedCredentialAndTheOldOneServesOn(t *testing.T) {
	for _, scope := range []string{"acme", "acme/*"} {
		withEachKind(t, scope, "profiles: {a: }", func(i *installation, kind credentialKind) {
			i.write("secret", kind.unknown(i))
			for _, dryRun := range []bool{true, false} {
				faults := i.reloaded(dryRun).Faults
				require.Len(i, faults, 1)
				i.Log(faults[0])
				assert.Regexp(i, `^f.yml:3:\d+: github\.\S+ does not work at git.test/acme.* was rejected`, faults[0])
				assert.Contains(i, faults[0], kind.source)
			}
			time.Sleep(everyTokenExpires)
			i.runsAJob("acme/app", "a")

			i.write("secret", kind.issue(i))
			result := i.reloaded(false)
			assert.Empty(i, result.Faults)
			assert.Empty(i, result.Warnings)
			i.runsAJob("acme/app", "a")
		})
	}
}

func TestAReloadRefusesATokenThatLacksAPermission(t *testing.T) {
	for want, grant := range map[string]githubtest.Grant{
		"permission to manage the runners of https://git.test/acme is missing": {ReadOnly: true},
		"the organization https://git.test/acme does not exist":                {Scopes: []string{"acme/ci"}},
		"permission to read the files of https://git.test/acme/ci is missing":  {NoContents: true},
	} {
		install(t, func(i *installation) {
			i.push("profiles: {remote: }")
			i.configure("acme", fromRepository)
			require.NoError(i, i.restart())
			i.write("token", i.github.AddToken(grant))
			assert.Contains(i, strings.Join(i.reloaded(false).Faults, "\n"), want)
			i.expect("", "local acme", "remote acme")
		})
	}
}

func TestOneRepositoryOfAWildcardIsEnoughToAcceptACredential(t *testing.T) {
	install(t, func(i *installation) {
		refuseAt := func(prefix string) {
			i.github.Intercept(func(call githubtest.Call) githubtest.Fault {
				if call.Op == githubtest.OpRegistrationToken && strings.HasPrefix(call.Scope, prefix) {
					return githubtest.Fault{Status: http.StatusForbidden}
				}
				return githubtest.Fault{}
			})
		}
		for n := range 20 {
			i.github.AddRepository(githubtest.Repository{Name: fmt.Sprintf("ada/r%02d", n)})
		}
		i.configure("ada/*", "profiles: {a: }")
		require.NoError(i, i.restart())
		i.write("token", i.github.AddToken(githubtest.Grant{}))

		refuseAt("ada/")
		assert.Len(i, i.reloaded(true).Faults, 1)
		refuseAt("ada/r00")
		before := i.github.Calls(githubtest.OpRegistrationToken)
		assert.Empty(i, i.reloaded(true).Faults)
		assert.Equal(i, 2, i.github.Calls(githubtest.OpRegistrationToken)-before)
	})
}

func TestAReloadDuringAnOutageWarnsThatItsCredentialIsUnchecked(t *testing.T) {
	for want, fault := range map[string]githubtest.Fault{
		"502 Bad Gateway":        {Status: http.StatusBadGateway},
		"did not answer within":  {Hang: true},
		"rate limited by GitHub": {Status: http.StatusForbidden, Header: http.Header{"Retry-After": {"60"}}},
	} {
		install(t, func(i *installation) {
			i.configure("acme", "profiles: {a: }")
			require.NoError(i, i.restart())
			i.github.Intercept(func(githubtest.Call) githubtest.Fault { return fault })
			i.configure("acme", "profiles: {b: }")
			assert.Empty(i, i.reloaded(true).Warnings, "a credential that is in use is not tried")

			i.write("token", i.github.AddToken(githubtest.Grant{}))
			result := i.reloaded(false)
			require.Len(i, result.Warnings, 1)
			assert.Regexp(i, "^github.token_file could not be checked at git.test/acme.*"+want, result.Warnings[0])
			assert.Equal(i, 1, i.log.count("github.token_file could not be checked"))
			i.outage(false)
			i.runsAJob("acme/app", "b")
		})
	}
}
