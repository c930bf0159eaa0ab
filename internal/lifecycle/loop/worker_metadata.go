package loop

import (
	"encoding/json"

	"github.com/pitcrew/pitcrew/internal/profile/allow"
	"github.com/pitcrew/pitcrew/profile"
)

// workerMetadata is what a worker carries so that any later process can adopt it.
type workerMetadata struct {
	pool poolKey
	hash string
	cost profile.Quantities
	// allow is the list that it was made with.
	allow []string
	// jobHook is a digest of its job_started hook. Empty means that it has none.
	jobHook string
}

func (m workerMetadata) encode() map[string]string {
	cost, _ := json.Marshal(m.cost) // its amounts have been checked to be finite
	list, _ := json.Marshal(append([]string{}, m.allow...))
	metadata := map[string]string{
		"version": "1", "profile": m.pool.profile, "scope": m.pool.scope, "spec": m.hash, "cost": string(cost), "allow": string(list),
	}
	if m.jobHook != "" {
		metadata["hook"] = m.jobHook
	}
	return metadata
}

// decodeMetadata reads the fields of version 1, which later versions keep. It
// reports whether they name a pool. An unreadable cost is nil.
func decodeMetadata(metadata map[string]string) (workerMetadata, bool) {
	m := workerMetadata{pool: poolKey{metadata["profile"], metadata["scope"]}, hash: metadata["spec"], jobHook: metadata["hook"]}
	err := json.Unmarshal([]byte(metadata["cost"]), &m.cost)
	if err != nil || m.cost.Validate() != nil {
		m.cost = nil
	}
	// A worker with no list is from before workers were confined.
	err = json.Unmarshal([]byte(metadata["allow"]), &m.allow)
	if err != nil {
		m.allow = []string{allow.Everything}
	}
	return m, m.pool.profile != "" && m.pool.scope != ""
}
