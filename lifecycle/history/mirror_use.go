package history

import (
	"context"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

const (
	// mirrorVersion is the first version of the database that has the table mirror_use.
	mirrorVersion = 3
	// maxMirrorWorkers is the most workers whose use of the mirror waits in memory.
	maxMirrorWorkers = 10_000
)

// mirrorUses are the increments that have yet to be stored, summed by worker.
type mirrorUses map[string]lifecycle.MirrorUse

func (m mirrorUses) add(worker string, use lifecycle.MirrorUse) {
	sum, known := m[worker]
	if known || len(m) < maxMirrorWorkers {
		m[worker] = sum.Plus(use)
	}
}

// AddMirrorUse adds to what a worker has had of the mirror. It does no I/O, and
// may be called before the worker's first event and after its last.
func (s *Store) AddMirrorUse(worker string, use lifecycle.MirrorUse) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mirrorUses.add(worker, use)
	signal(s.writeSoon)
}

// mirrorColumns are the counts, in the table's order.
func mirrorColumns(u *lifecycle.MirrorUse) []any {
	return []any{&u.Hits, &u.Misses, &u.ActionHits, &u.ActionMisses, &u.HitBytes, &u.MissBytes, &u.UploadBytes}
}

func (q querier) mirrorUse(worker string) (lifecycle.MirrorUse, error) {
	use, err := first(q, mirrorColumns,
		`SELECT hits, misses, action_hits, action_misses, hit_bytes, miss_bytes, upload_bytes FROM mirror_use WHERE worker = ?`, worker)
	if use == nil {
		return lifecycle.MirrorUse{}, err
	}
	return *use, nil
}

func (q querier) addMirrorUses(uses mirrorUses, now time.Time) error {
	for worker, use := range uses {
		stored, err := q.mirrorUse(worker)
		if err != nil {
			return err
		}
		sum := stored.Plus(use)
		_, err = q.put("mirror_use", append([]any{worker, stamp(now)}, mirrorColumns(&sum)...))
		if err != nil {
			return err
		}
	}
	return nil
}

// MirrorUse returns what a worker's job has had of the mirror. It is zero if the job made no use of it.
func (r *Reader) MirrorUse(ctx context.Context, worker string) (lifecycle.MirrorUse, error) {
	return read(ctx, r, func(q querier) (lifecycle.MirrorUse, error) {
		v, err := version(q)
		if err != nil || v < mirrorVersion {
			return lifecycle.MirrorUse{}, err
		}
		return q.mirrorUse(worker)
	})
}
