package admissiontest_test

import (
	"testing"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/admission/admissiontest"
)

// Give the function a name such as TestContract, and open your own admitter in it.
func ExampleRun() {
	_ = func(t *testing.T) {
		admissiontest.Run(t, admissiontest.Subject{
			Open: func(t *testing.T) admission.Admitter { return admission.FileLock(t.TempDir()) },
		})
	}
}
