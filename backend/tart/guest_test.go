package tart

import (
	"os/exec"
	"os/user"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALinuxSampleCoversTheTimeBetweenItsReadings(t *testing.T) {
	memory, idle, err := parseLinux("cpu  100 0 50 800 50 0 0 0 7 0\ncpu  160 0 65 820 55 0 0 0 9 0\n" +
		"MemTotal:  8000 kB\nMemFree:  1000 kB\nMemAvailable:  5000 kB\n")
	require.NoError(t, err)
	assert.EqualValues(t, 3000<<10, memory)
	assert.InDelta(t, 0.25, idle, 1e-9)
}

func TestASampleThatCannotBeReadIsNotZero(t *testing.T) {
	for _, parse := range []func(string) (int64, float64, error){parseLinux, parseMacOS} {
		_, _, err := parse("top: command not found\n")
		require.Error(t, err)
	}
}

func TestOnlyAClockThatLagsIsSet(t *testing.T) {
	for hostTime, want := range map[string]string{"1030": "", "5000": "-n date -u 010203042026.05\n"} {
		const tools = "date() { echo 1000; }; sudo() { printf '%s\\n' \"$*\"; }\n"
		out, err := exec.CommandContext(t.Context(), "/bin/sh", "-c", tools+clockScript, "pitcrew", hostTime, "010203042026.05").Output()
		require.NoError(t, err)
		assert.Equal(t, want, string(out))
	}
}

func TestAGuestWhoseAgentHasNoHomeUsesItsUsers(t *testing.T) {
	self, err := user.Current()
	require.NoError(t, err)
	script := exec.CommandContext(t.Context(), "/bin/sh", "-c", prelude+`echo "$runner"; printenv HOME`, "pitcrew", "runner")
	script.Env = []string{"PATH=/bin:/usr/bin"}
	out, err := script.Output()
	require.NoError(t, err)
	assert.Equal(t, self.HomeDir+"/runner\n"+self.HomeDir+"\n", string(out))
}

func TestALongLineIsCutBetweenCharacters(t *testing.T) {
	n, piece := cutLine([]byte(strings.Repeat("€", maxLine)), false)
	assert.Equal(t, maxLine-1, n)
	assert.True(t, utf8.Valid(piece))
}
