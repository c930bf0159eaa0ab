package loop

import (
	"errors"
	"time"

	"github.com/pitcrew/pitcrew/internal/lifecycle/statedir"
)

// storeCheck is how long a deleted state directory goes unnoticed while there is nothing to save.
const storeCheck = 5 * time.Second

// watchStore has the state saved again when it is deleted. If another manager has taken the
// directory meanwhile, this one detaches: each would take the other's workers for strays.
func (l *Loop) watchStore(dir *statedir.Dir) {
	checks := time.NewTicker(storeCheck)
	defer checks.Stop()
	for {
		select {
		case <-l.ctx.Done():
			return
		case <-checks.C:
			if !dir.Intact() {
				l.post(stateMissing{})
			}
		case loss := <-dir.Losses():
			if errors.Is(loss, statedir.ErrTaken) {
				l.detach() // closing the directory gives Run its error
				return
			}
			l.post(warningRaised{loss})
		}
	}
}

type stateMissing struct{}

func (stateMissing) apply(l *Loop) { l.store.unsaved = true }
