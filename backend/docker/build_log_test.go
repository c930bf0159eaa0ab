package docker

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestProgressKeepsComingDuringASilentStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log buildLog
		var lines []string
		stop := log.reportProgress(t.Context(), "building", func(line string) { lines = append(lines, line) })
		require.NoError(t, log.follow(strings.NewReader(`{"stream": "Step 2/3 : RUN make"}`)))
		time.Sleep(30 * time.Minute)
		stop()
		require.Len(t, lines, 30)
		assert.Equal(t, "building: Step 2/3 : RUN make (29m5s so far)", lines[29])
	})
}

func TestAPasswordIsMaskedInEveryFormAndInPieces(t *testing.T) {
	log := buildLog{secrets: proxySecrets(map[string]string{"HTTPS_PROXY": "http://me:s3cret%21@proxy.invalid"})}
	err := log.follow(strings.NewReader(`{"stream": "http://me:s3c"} {"stream": "ret%21@proxy.invalid\ns3cret!\nBasic bWU6czNjcmV0IQ=="}
		{"errorDetail": {"message": "no s3cret!"}}`))
	assert.EqualError(t, err, "no ***. Last lines of output:\nhttp://me:***@proxy.invalid\n***\nBasic ***")
}
