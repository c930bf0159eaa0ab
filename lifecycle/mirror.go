package lifecycle

// MirrorUse is what jobs asked of the host's mirror, and what it gave them.
type MirrorUse struct {
	// Hits counts the downloads of caches that needed nothing more from GitHub, and Misses the others.
	// A key that GitHub does not have is neither.
	Hits   int64 `json:"hits"`
	Misses int64 `json:"misses"`
	// ActionHits and ActionMisses count the actions that the runner found in the mirror, and did not.
	ActionHits   int64 `json:"action_hits"`
	ActionMisses int64 `json:"action_misses"`
	// HitBytes is what hits of both kinds spared the link to GitHub. MissBytes is what misses of caches took from GitHub.
	HitBytes  int64 `json:"hit_bytes"`
	MissBytes int64 `json:"miss_bytes"`
	// UploadBytes is what saves of caches sent to GitHub through the mirror.
	UploadBytes int64 `json:"upload_bytes"`
}

// Plus returns the sum of two uses.
func (u MirrorUse) Plus(other MirrorUse) MirrorUse {
	return MirrorUse{
		Hits:         u.Hits + other.Hits,
		Misses:       u.Misses + other.Misses,
		ActionHits:   u.ActionHits + other.ActionHits,
		ActionMisses: u.ActionMisses + other.ActionMisses,
		HitBytes:     u.HitBytes + other.HitBytes,
		MissBytes:    u.MissBytes + other.MissBytes,
		UploadBytes:  u.UploadBytes + other.UploadBytes,
	}
}
