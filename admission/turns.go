package admission

type poolID struct{ profile, scope string }

func (p Pool) id() poolID { return poolID{p.Profile, p.Scope} }

// pastTurns remembers when a member's pools were last granted a worker. The zero value is empty.
type pastTurns struct {
	ofPool map[poolID]uint64
	// ofProfile holds the latest turn among each profile's pools, and latest that among all.
	ofProfile map[string]uint64
	latest    uint64
}

func (t *pastTurns) note(id poolID, turn uint64) {
	if turn == 0 {
		return
	}
	if t.ofPool == nil {
		t.ofPool = map[poolID]uint64{}
		t.ofProfile = map[string]uint64{}
	}
	t.ofPool[id] = turn
	t.ofProfile[id.profile] = max(t.ofProfile[id.profile], turn)
	t.latest = max(t.latest, turn)
}
