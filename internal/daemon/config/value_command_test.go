package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func withCommand(written string) string {
	return "profiles: {p: {}}\ngithub:\n  url: github.com/acme\n  token_command: " + written
}

func TestATokenCommandIsALineOrAList(t *testing.T) {
	for written, want := range map[string][]string{
		"gh  auth\ttoken":                    {"gh", "auth", "token"},
		"|\n    gh auth token\n":             {"gh", "auth", "token"},
		`op read "op://My Vault/t" --x='$a'`: {"op", "read", "op://My Vault/t", "--x=$a"},
		`./my\ tool '' ~/t`:                  {"./my tool", "", "/home/ada/t"},
		`[sh, -c, 'a | b', " ", 5]`:          {"sh", "-c", "a | b", " ", "5"},
	} {
		d, err := Extensions{}.parse("f.yml", []byte(withCommand(written)), Dirs{Work: "/srv/ci", Home: "/home/ada"})
		require.NoError(t, err)
		command := d.Sites().Top[0].Credential.TokenCommand
		require.NoError(t, d.Err())
		assert.Equal(t, want, command.Argv())
		assert.Equal(t, Path("/srv/ci"), command.Dir)
		assert.Contains(t, d.Masked(), "token_command: '[secret]'")
	}
}

func TestATokenCommandThatNeedsAShellIsRefused(t *testing.T) {
	for written, want := range map[string]string{
		"pass show t | head -1":   `shell syntax at "|"`,
		"cat $HOME/t":             `shell syntax at "$"`,
		`cat "$HOME/t"`:           "not run in a shell",
		"cat 't":                  "an open quote",
		"|\n    a\n    b":         "a second line",
		"A=b gh auth token":       "put env before it",
		"[]":                      "names no program",
		"[[gh]]":                  "a list of words",
		"echo ghp_0123456789abcd": "looks like a secret",
		"gh\n  token_file: t":     "more than one credential",
	} {
		assert.ErrorContains(t, loadError(withCommand(written)), want)
	}
}

func TestARepositoryCannotNameATokenCommand(t *testing.T) {
	for _, text := range []string{"profiles: {r: {github: {token_command: id}}}", "profiles: {}\ngithub: {token_command: id}"} {
		d := newDocument("f.yml")
		d.AddRemote("remote.yml", text)
		require.ErrorContains(t, d.Err(), "cannot be set from a repository")
		assert.Empty(t, d.Sites().Tokens())
	}
}

func TestATokenFileStandsInForOneTokenAlone(t *testing.T) {
	const app = "app: {client_id: a, private_key_file: k}"
	for text, fault := range map[string]string{
		"github: {url: github.com/acme}\nprofiles: {p: {}}":                                    "",
		"profiles: {p: {github: {url: github.com/acme}}}":                                      "",
		"profiles: {p: {github: {url: github.com/acme, token_command: gh}}}":                   "",
		"github: [{url: github.com/a}, {url: github.com/b, " + app + "}]\nprofiles: {p: {}}":   "",
		"github: [{url: github.com/a}, {url: git.example/b, token_env: B}]\nprofiles: {p: {}}": "--token-file replaces one token",
		"github: {url: github.com/a, " + app + "}\nprofiles: {p: {}}":                          "--token-file replaces a token",
	} {
		d, err := Extensions{}.parse("f.yml", []byte(text), Dirs{Work: "/etc"})
		require.NoError(t, err)
		d.Override(Flag{Name: "--token-file", Key: TokenFileKey, Values: []string{"t"}}, Dirs{Work: "/srv/ci"})
		if tokens := d.Sites().Tokens(); fault == "" {
			require.NoError(t, d.Err())
			assert.Equal(t, []Credential{{TokenFile: "/srv/ci/t"}}, tokens, text)
		} else {
			require.ErrorContains(t, d.Err(), fault)
		}
	}
}
