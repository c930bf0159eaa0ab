// Package conformance runs the suites of backendtest, admissiontest and
// listenertest. Each failure names the rule that was broken, and no call of the
// subject can hang a suite.
package conformance

import (
	"fmt"
	"testing"
)

// A Check is one test of a suite.
type Check struct {
	Name string
	Run  func(*T)
}

// T is a check's test. Use it only on the goroutine that runs the check.
type T struct {
	testing.TB
	// Test is for the subject's own set-up. A failure through it names no rule.
	Test *testing.T

	rule string
	hung bool
}

// Run runs the checks as subtests. After one has hung it skips the rest, which
// would most likely each wait as long.
func Run(t *testing.T, checks []Check) {
	t.Helper()
	var hungIn string
	for _, check := range checks {
		t.Run(check.Name, func(t *testing.T) {
			if hungIn != "" {
				t.Skipf("not run, as a call hung in %s", hungIn)
			}
			ct := &T{TB: t, Test: t}
			t.Cleanup(func() {
				if ct.hung {
					hungIn = check.Name
				}
			})
			check.Run(ct)
		})
	}
}

// Rule says what is being checked from here on, in the words of the interface's
// comment. A test of this package looks for each rule there.
func (t *T) Rule(text string) { t.rule = text }

// Under checks a rule inside f, and then goes back to the current one.
func (t *T) Under(rule string, f func()) {
	t.Helper()
	outer := t.rule
	t.rule = rule
	f()
	t.rule = outer
}

// Errorf fails the check, and names the current rule. Package testify calls it.
func (t *T) Errorf(format string, args ...any) {
	t.Helper()
	t.TB.Errorf("broken rule: %s\n%s", t.rule, fmt.Sprintf(format, args...))
}

// Fatalf is Errorf, and then ends the check.
func (t *T) Fatalf(format string, args ...any) {
	t.Helper()
	t.Errorf(format, args...)
	t.FailNow()
}
