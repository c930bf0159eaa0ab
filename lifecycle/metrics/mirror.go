package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/pitcrew/pitcrew/lifecycle"
)

var (
	mirrorSize        = prometheus.NewDesc("pitcrew_mirror_size_bytes", "Disk space that the mirror uses.", nil, nil)
	mirrorHits        = prometheus.NewDesc("pitcrew_mirror_hits_total", "Downloads that the mirror served from its own copy.", []string{"profile", "kind"}, nil)
	mirrorMisses      = prometheus.NewDesc("pitcrew_mirror_misses_total", "Downloads that the mirror had no copy for.", []string{"profile", "kind"}, nil)
	mirrorHitBytes    = prometheus.NewDesc("pitcrew_mirror_hit_bytes_total", "Bytes of caches and actions that did not have to come from GitHub.", []string{"profile"}, nil)
	mirrorMissBytes   = prometheus.NewDesc("pitcrew_mirror_miss_bytes_total", "Bytes of caches that the mirror fetched from GitHub.", []string{"profile"}, nil)
	mirrorUploadBytes = prometheus.NewDesc("pitcrew_mirror_upload_bytes_total", "Bytes of caches that were saved to GitHub through the mirror.", []string{"profile"}, nil)

	mirrorMetrics = []*prometheus.Desc{mirrorSize, mirrorHits, mirrorMisses, mirrorHitBytes, mirrorMissBytes, mirrorUploadBytes}
)

// AddMirrorUse adds to what a profile's jobs have had of the mirror. It is reported only while MirrorSize is set.
func (c *Collector) AddMirrorUse(profile string, use lifecycle.MirrorUse) {
	c.counters().addMirrorUse(profile, use)
}

func (c *counters) addMirrorUse(name string, use lifecycle.MirrorUse) {
	c.mu.Lock()
	defer c.mu.Unlock()
	profile := c.addProfile(name)
	c.mirrorUse[profile] = c.mirrorUse[profile].Plus(use)
}

// mirrorUses returns the sums of every known profile, which are zero for one that has not used the mirror.
func (c *counters) mirrorUses() map[string]lifecycle.MirrorUse {
	c.mu.Lock()
	defer c.mu.Unlock()
	uses := make(map[string]lifecycle.MirrorUse, len(c.profiles))
	for profile := range c.profiles {
		uses[profile] = c.mirrorUse[profile]
	}
	return uses
}

func (s snapshot) addMirror(size int64, uses map[string]lifecycle.MirrorUse) {
	s.gauge(mirrorSize, float64(size))
	for profile, use := range uses {
		s.counter(mirrorHits, float64(use.Hits), profile, "cache")
		s.counter(mirrorHits, float64(use.ActionHits), profile, "action")
		s.counter(mirrorMisses, float64(use.Misses), profile, "cache")
		s.counter(mirrorMisses, float64(use.ActionMisses), profile, "action")
		s.counter(mirrorHitBytes, float64(use.HitBytes), profile)
		s.counter(mirrorMissBytes, float64(use.MissBytes), profile)
		s.counter(mirrorUploadBytes, float64(use.UploadBytes), profile)
	}
}
