package admission_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
)

func (w *world) play(ticks int) {
	for range ticks {
		w.tick()
	}
}

func TestRulesHoldAndSteadyDemandCausesNoChurn(t *testing.T) {
	eachSeed(t, *seeds, func(t *testing.T, w *world) {
		w.restless = true
		w.populate()
		for range 3 {
			w.play(8)
			w.frozen = true
			w.play(5)
			moves := w.moves
			w.play(2)
			require.Equal(t, moves, w.moves, "workers still start or retire")
			w.frozen = false
		}
	})
}

func TestGuaranteesAreKept(t *testing.T) {
	eachSeed(t, *seeds, func(_ *testing.T, w *world) {
		w.populate()
		// When each profile's wait began, and when its job came within its reservation.
		since, entitled := map[string]int{}, map[string]int{}
		for range 80 {
			// A job that takes an idle worker needs no grant, so no bound covers it.
			if w.tick() {
				clear(since)
			}
			b := w.books()
			for _, a := range b.accounts {
				if _, waiting := since[a.Profile]; !waiting || !a.waits() || a.of.granted[a.Profile] == w.now {
					since[a.Profile] = w.now
				}
				if entitled[a.Profile] = max(entitled[a.Profile], since[a.Profile]); !a.inReservation() {
					entitled[a.Profile] = w.now
				}
				w.require(judgeGuarantee(a, w.now-since[a.Profile], w.now-entitled[a.Profile], len(b.accounts)))
			}
		}
	})
}

func judgeGuarantee(a *account, waited, waitedInReservation, profiles int) error {
	const longest = longestJob + 1 // with the time that a worker takes to leave
	var broken bool
	switch a.guarantee {
	case admission.StartAtOnce:
		broken = a.inReservation() && (a.workers() < a.Reserved || a.reason != admission.MakingRoom)
	case admission.NextFreed:
		broken = waitedInReservation > longest
	case admission.IsolationOnly:
		broken = a.workers() < a.Max && a.leaving == 0
	}
	if a.waits() && (broken || a.guarantee != admission.SpareOnly && waited > profiles*longest) {
		return fmt.Errorf("%s is promised %s, and has waited %d ticks", a.Profile, a.guarantee, waited)
	}
	return nil
}

func TestBothAdmittersDecideAlike(t *testing.T) {
	eachSeed(t, max(1, *seeds/30), func(t *testing.T, w *world) {
		w.restless, w.admitters = true, append(w.admitters, admission.FileLock(t.TempDir()))
		w.populate()
		w.play(20)
	})
}
