package scaleset

import (
	"encoding/json"
	"math/rand/v2"
	"net/url"
	"regexp"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/profile"
)

const soundJob = `{"messageType":"JobStarted","jobId":"j-1","runnerRequestId":7,"runnerName":"linux-1",` +
	`"requestLabels":["linux"],"queueTime":"2030-01-02T03:04:05Z"}`

// addWithOddValues seeds a sample, and copies in which some values are of another kind.
func addWithOddValues(f *testing.F, sample string) {
	f.Add(sample)
	random := rand.New(rand.NewPCG(1, 1))
	odd := []string{"null", "-1", "0", "1e99", `""`, `"\u001b[2J\n"`, "[]", "{}", "true", `"`}
	value := regexp.MustCompile(`:("(\\.|[^"\\])*"|\d+)`)
	for range 50 {
		f.Add(value.ReplaceAllStringFunc(sample, func(was string) string {
			if random.IntN(4) > 0 {
				return was
			}
			return ":" + odd[random.IntN(len(odd))]
		}))
	}
}

func batch(t testing.TB, jobs string) string {
	body, err := json.Marshal("[" + jobs + "]")
	require.NoError(t, err)
	return `{"messageId":3,"messageType":"RunnerScaleSetJobMessages","statistics":{"totalAssignedJobs":2},"body":` + string(body) + `}`
}

func FuzzAnAnswerIsAMessageOfKnownJobsOrAFaultToRetry(f *testing.F) {
	addWithOddValues(f, batch(f, soundJob))
	f.Fuzz(func(t *testing.T, body string) {
		e, err := decode[envelope](answer{body: []byte(body)}, nil)
		if err != nil {
			require.ErrorContains(t, err, "empty or incomplete")
			require.False(t, Refused(err))
			return
		}
		require.True(t, json.Valid([]byte(body)))
		for _, job := range e.open().Jobs {
			require.True(t, job.JobID != "" || job.RunnerRequestID > 0, "%+v", job)
		}
	})
}

func FuzzABadPartCostsItsBatchNothingElse(f *testing.F) {
	addWithOddValues(f, soundJob)
	f.Fuzz(func(t *testing.T, part string) {
		e, err := decode[envelope](answer{body: []byte(batch(t, soundJob+","+part+","+soundJob))}, nil)
		require.NoError(t, err)
		m := e.open()
		require.EqualValues(t, 3, m.ID)
		require.Equal(t, &Statistics{Assigned: 2}, m.Statistics)
		if json.Valid([]byte(part)) {
			require.GreaterOrEqual(t, len(m.Jobs), 2)
			require.Equal(t, "linux-1", m.Jobs[0].RunnerName)
			require.Equal(t, m.Jobs[0], m.Jobs[len(m.Jobs)-1])
		}
	})
}

func FuzzARefusalIsOneLineWithoutTheToken(f *testing.F) {
	const token = "made-up-token"
	addWithOddValues(f, `{"typeName":"A.AccessDeniedException, A","message":"`+token+`\nis not valid"}`)
	sent := request{to: endpoint{&url.URL{Host: "git.test"}, profile.NewSecret(token)}}
	f.Fuzz(func(t *testing.T, body string) {
		text := refused(sent, answer{status: 403, body: []byte(body)}).Error()
		require.Contains(t, text, "403")
		require.NotContains(t, text, token)
		for _, r := range text {
			require.True(t, unicode.IsPrint(r), "%q", text)
		}
	})
}
