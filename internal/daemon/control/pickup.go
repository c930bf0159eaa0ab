package control

import (
	"errors"
	"io"
	"sync"
	"time"
)

// pickupTimeout is how long a manager may take to ask for a call's arguments.
const pickupTimeout = 5 * time.Second

// A heldBody is a call's arguments, without which a manager does nothing.
//
// The kernel accepts a connection and its bytes for a suspended process, which would act on them when it
// wakes. So they are sent only once the manager asks, with 100 Continue, and until then can be withdrawn.
type heldBody struct {
	data io.Reader
	// decided is done by the first Read, or by a withdraw that comes before it.
	decided   sync.Once
	withdrawn bool
}

func (b *heldBody) Read(p []byte) (int, error) {
	b.decided.Do(func() {})
	if b.withdrawn {
		return 0, errors.New("the call was cancelled")
	}
	return b.data.Read(p)
}

// withdraw reports whether nothing has been sent, and if so makes sure that nothing will be.
func (b *heldBody) withdraw() bool {
	b.decided.Do(func() { b.withdrawn = true })
	return b.withdrawn
}
