package metrics_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/lifecycle"
)

func TestTheMirrorIsCountedByProfileAndAbsentWithoutOne(t *testing.T) {
	m := serving(fleet())
	for range 2 {
		m.AddMirrorUse("linux", lifecycle.MirrorUse{Hits: 1, Misses: 2, ActionHits: 3, ActionMisses: 4, HitBytes: 5, MissBytes: 6, UploadBytes: 7})
	}
	scrape(t, m,
		`pitcrew_mirror_size_bytes 4096`,
		`pitcrew_mirror_hits_total{kind="cache",profile="linux"} 2`,
		`pitcrew_mirror_misses_total{kind="cache",profile="linux"} 4`,
		`pitcrew_mirror_hits_total{kind="action",profile="linux"} 6`,
		`pitcrew_mirror_misses_total{kind="action",profile="linux"} 8`,
		`pitcrew_mirror_hit_bytes_total{profile="linux"} 10`,
		`pitcrew_mirror_miss_bytes_total{profile="linux"} 12`,
		`pitcrew_mirror_upload_bytes_total{profile="linux"} 14`,
		`pitcrew_mirror_hits_total{kind="cache",profile="mac"} 0`,
	)

	m.MirrorSize = nil
	assert.NotContains(t, scrape(t, m), "pitcrew_mirror")
}
