package allow_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/profile/allow"
)

func parse(t *testing.T, text string) allow.List {
	t.Helper()
	list, err := allow.Parse(strings.Fields(text))
	require.NoError(t, err)
	return list
}

func TestAListHasOneWayToBeWritten(t *testing.T) {
	for text, want := range map[string]string{
		"":                                 "",
		"10.0.0.5/32 10.0.0.5":             "10.0.0.5",
		"DB.Corp.test.:05432 10.1.0.0/16":  "10.1.0.0/16 db.corp.test:5432",
		"Private:443 nas 10.1.0.0/16:8080": "10.1.0.0/16:8080 nas private:443",
		"private Everything":               "everything",
		"0.0.0.0/0":                        "0.0.0.0/0",
	} {
		assert.Equal(t, want, strings.Join(parse(t, text).Strings(), " "))
	}
}

func TestABadEntryIsToldWhatToWrite(t *testing.T) {
	for text, want := range map[string]string{
		"https://me:hunter2@nexus.corp.test/maven": "write only its host and port, as in nexus.corp.test:443",
		"10.0.0.5/24":          "write 10.0.0.5 for one host, or 10.0.0.0/24 for the whole range",
		"*.corp.test":          "wildcard",
		"all":                  "write everything",
		"lan":                  "write private",
		"everything:443":       "with no port",
		"localhost:5432":       "the worker itself",
		"127.0.0.1":            "the worker itself",
		"0.0.0.0":              "not a host's address",
		"fd00::1":              "IPv6",
		"db:0":                 "from 1 to 65535",
		"db:80-90":             "from 1 to 65535",
		"10.0.0":               "not a destination",
		"10.0.0.256":           "not a destination",
		"":                     "not a destination",
		"db\" accept\nflush x": "not a destination",
	} {
		_, err := allow.Parse([]string{text})
		require.ErrorContains(t, err, want, text)
		assert.NotContains(t, err.Error(), "hunter2")
		assert.NotContains(t, err.Error(), "\n")
	}
	_, err := allow.Parse(slices.Repeat([]string{"db"}, allow.MaxEntries+1))
	require.ErrorContains(t, err, "the limit is 256")
}

func TestOnlyAScopeThatIsNotGitHubsNeedsAnEntry(t *testing.T) {
	for url, want := range map[string][]string{
		"https://github.com/acme":         nil,
		"https://acme.ghe.com/acme":       nil,
		"http://127.0.0.1:8080/acme":      nil,
		"https://private/acme":            nil,
		"":                                nil,
		"https://Git.corp.test/acme":      {"git.corp.test:443"},
		"https://10.0.0.5:8443/acme/repo": {"10.0.0.5:8443"},
	} {
		assert.Equal(t, want, allow.List{Entries: allow.OfScope(url)}.Strings(), url)
	}
}

func FuzzAnEntryIsReadBackAndHoldsNoSyntax(f *testing.F) {
	for _, seed := range []string{"10.0.0.0/8:80", "db.corp.test.", "private", "a\"b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		list, err := allow.Parse([]string{text})
		if err != nil {
			return
		}
		assert.Regexp(t, `^[a-z0-9_./:-]+$`, list.Strings()[0])
		assert.Equal(t, list, parse(t, list.Strings()[0]))
	})
}
