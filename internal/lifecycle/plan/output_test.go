package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestReadSign(t *testing.T) {
	const stamp = "2026-01-02 03:04:05Z: "
	for line, want := range map[string]Sign{
		stamp + "Listening for Jobs":                                                            {Kind: Listening},
		stamp + "Running job: test (linux)":                                                     {Kind: Running, Job: "test (linux)"},
		stamp + "Job test completed with result: Failed":                                        {Kind: Completed, Result: "failed"},
		stamp + "Running job: Job x completed with result: X":                                   {Kind: Running, Job: "Job x completed with result: X"},
		"An error occurred: Runner version v2.300.0 is deprecated and cannot receive messages.": {Kind: Refused},

		"Runner update in progress, do not shutdown runner.":                            {Kind: Updating},
		stamp + "Runner connect error: No route. Retrying until reconnected.":           {Kind: Retrying},
		"[RUNNER 2026-01-02 03:04:05Z INFO Runner] Skipping message Job. Job not found": {Kind: Skipped},
		"[WORKER 2026-01-02 03:04:05Z INFO Runner] Skipping message Job. Job not found": {},

		"√ Connected to GitHub": {},
		"Listening for Jobs":    {},
		"[RUNNER 2026-01-02 03:04:05Z INFO Terminal] WRITE LINE: " + stamp + "Listening for Jobs": {},
	} {
		assert.Equal(t, want, ReadSign(line), line)
	}
}
