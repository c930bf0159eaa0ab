package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/testing/historyfill"
)

// BenchmarkUsage times the whole command, from opening history to printing.
func BenchmarkUsage(b *testing.B) {
	for _, jobs := range []int{20_000, 1_000_000} {
		b.Run(fmt.Sprint(jobs), func(b *testing.B) {
			dir := b.TempDir()
			require.NoError(b, historyfill.Fill(b.Context(), dir, jobs))
			measure := func(name string, least int, flags ...string) {
				args := append([]string{"usage", "--json", "--state-dir", dir}, flags...)
				b.Run(name, func(b *testing.B) {
					var out strings.Builder
					for b.Loop() {
						out.Reset()
						require.Zero(b, Main(args, Process{Stdout: &out, Stderr: io.Discard, Getenv: func(string) string { return "" }}))
					}
					var report usageReport
					require.NoError(b, json.Unmarshal([]byte(out.String()), &report))
					require.GreaterOrEqual(b, report.Total.Jobs, least)
				})
			}
			for _, by := range []string{"repository", "workflow", "profile"} {
				measure("by "+by, jobs, "--by", by)
			}
			// The parts of days at both ends are read job by job.
			measure("between two moments", jobs*8/10, "--since", "28d", "--until", "36h")
		})
	}
}
