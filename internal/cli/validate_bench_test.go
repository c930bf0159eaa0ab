package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkValidate times the whole command on large configs. It refuses the one with 16,000 mounts.
func BenchmarkValidate(b *testing.B) {
	numbered := func(format string, n int) string {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(items, ", ")
	}
	for _, c := range []struct{ scopes, profiles, mounts, status int }{
		{1, 1, 100, 0}, {1, 1, 1000, 0}, {1, 1, 16_000, 2},
		{1000, 1, 10, 0}, {10_000, 1, 10, 0},
		{10, 100, 10, 0}, {10, 1000, 10, 0},
	} {
		b.Run(fmt.Sprintf("scopes=%d,profiles=%d,mounts=%d", c.scopes, c.profiles, c.mounts), func(b *testing.B) {
			dir := b.TempDir()
			file := filepath.Join(dir, "pitcrew.yml")
			text := fmt.Sprintf("state_dir: state\ngithub: {url: [%s]}\nx-keys: &keys {github: {allow_public: false}, docker: {mounts: [%s]}}\nprofiles: {%s}\n",
				numbered("github.example/acme/app%d", c.scopes), numbered("/srv/data%d", c.mounts), numbered("p%d: *keys", c.profiles))
			require.NoError(b, os.WriteFile(file, []byte(text), 0o600))
			b.ReportAllocs()
			for b.Loop() {
				runOffline(b, c.status, "validate", "--config", file)
			}
		})
	}
}
