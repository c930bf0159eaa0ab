package conformance_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/testing/conformance"
)

// source returns the Go files of one of the module's folders, without their tests.
func source(t *testing.T, folder string) string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("..", "..", "..", folder, "*.go"))
	require.NoError(t, err)
	var all strings.Builder
	for _, path := range paths {
		if !strings.HasSuffix(path, "_test.go") {
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			all.Write(content)
		}
	}
	return all.String()
}

func TestEveryRuleOfASuiteIsInItsInterfacesComments(t *testing.T) {
	rule := regexp.MustCompile(`(?:\.Rule\(|\.Under\(|rule: )"([^"]+)"`)
	lineBreak := regexp.MustCompile(`\n\s*//\s*`)
	for _, suite := range []string{"backend/backendtest", "admission/admissiontest", "github/listenertest"} {
		comments := lineBreak.ReplaceAllString(source(t, filepath.Dir(suite)), " ")
		rules := rule.FindAllStringSubmatch(source(t, suite), -1)
		assert.Greater(t, len(rules), 10, suite)
		for _, match := range rules {
			if !strings.Contains(comments, match[1]) {
				t.Errorf("%s checks a rule that no comment states: %s", suite, match[1])
			}
		}
	}
}

func TestAHangFailsItsCheckByNameAndSkipsTheRest(t *testing.T) {
	const child = "PITCREW_TEST_HANGING_SUITE"
	if os.Getenv(child) != "" {
		conformance.Run(t, []conformance.Check{
			{Name: "first", Run: func(t *conformance.T) {
				t.Rule("Stop returns.")
				_ = conformance.Do(t, time.Millisecond, "Stop", func() error { select {} })
			}},
			{Name: "second", Run: func(*conformance.T) {}},
		})
		return
	}
	suite := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	suite.Env = append(suite.Environ(), child+"=1")
	out, err := suite.CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(out), "broken rule: Stop returns.")
	assert.Contains(t, string(out), "waiting for Stop to return")
	assert.Contains(t, string(out), "not run, as a call hung in first")
}
