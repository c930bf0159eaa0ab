package docker_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/profile"
)

func TestF33AStalledReaderLosesNothingSilentlyWhenTheLogRotates(t *testing.T) {
	t.Parallel()
	f := newFixture(t, docker.Options{}, standin.Options{})
	// The engine stores each < as six bytes, so a line takes 48 kB and a file holds about 1,400.
	for lines, wantGaps := range map[int]int{2000: 0, 4400: 1} {
		req := f.prepare(profile.Spec{})
		script := `echo 1; sleep 0.5; i=1; while [ $i -lt ` + strconv.Itoa(lines) + ` ]; do i=$((i + 1)); echo "$i ` + strings.Repeat("<", 8000) + `"; done`
		require.NoError(t, f.Launch(t.Context(), req, profile.NewSecret(script)))

		last, gaps, afterGap := 0, 0, false
		for line, err := range f.Backend.Output(t.Context(), backend.OutputRequest{Name: req.Name}) {
			require.NoError(t, err)
			if last == 0 {
				_, err := f.Wait(t.Context(), req.Name)
				require.NoError(t, err)
			}
			if line.Gap {
				gaps, afterGap = gaps+1, true
				continue
			}
			number, err := strconv.Atoi(strings.Fields(line.Text)[0])
			require.NoError(t, err)
			require.Greater(t, number, last)
			require.Equal(t, afterGap, number > last+1, "line %d follows %d", number, last)
			last, afterGap = number, false
		}
		require.Equal(t, lines, last)
		require.Equal(t, wantGaps, gaps)
	}
}
