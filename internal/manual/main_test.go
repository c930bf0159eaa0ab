package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root = "../.."

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, path))
	require.NoError(t, err)
	return string(text)
}

func TestTheReferencesAreCurrent(t *testing.T) {
	for _, p := range pages() {
		text := read(t, p.path)
		current, err := p.fill(text)
		require.NoError(t, err)
		if current != text {
			t.Errorf("%s is out of date: run `go generate ./internal/manual`", p.path)
		}
	}
}

func TestOnlyTheMarkedTextIsRewritten(t *testing.T) {
	p := page{"page.md", []section{{"keys", "new\n"}}}

	text, err := p.fill("above\n<!-- generated:keys -->\nold\n<!-- end:keys -->\nbelow\n")
	require.NoError(t, err)
	assert.Equal(t, "above\n<!-- generated:keys -->\n\nnew\n\n<!-- end:keys -->\nbelow\n", text)

	_, err = p.fill("above\n<!-- generated:keys -->\nbelow\n")
	assert.ErrorContains(t, err, "page.md has no place for keys")
}

func TestWhatIsTypedBecomesCode(t *testing.T) {
	for text, want := range map[string]string{
		"The host's name, or the App's.":     "The host's name, or the App's.",
		"Such as 'gh auth token', or 'off'.": "Such as `gh auth token`, or `off`.",
		"Like --with, for OWNER/*.":          "Like `--with`, for `OWNER/*`.",
		"Default: GITHUB_TOKEN.":             "Default: `GITHUB_TOKEN`.",
	} {
		assert.Equal(t, want, markdown(text))
	}
}
