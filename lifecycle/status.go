package lifecycle

import (
	"time"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/profile"
)

// Status is a manager at one moment. It shares nothing with the manager, and is the caller's to change.
type Status struct {
	Time time.Time `json:"time"`
	// Owner is the installation's id, which its workers carry.
	Owner string `json:"owner"`
	// Instance is the config's, and may be empty.
	Instance string `json:"instance,omitempty"`
	// Started is when the manager began to run.
	Started time.Time `json:"started,omitzero"`
	// ShuttingDown reports that the manager takes no new job, and will stop.
	ShuttingDown bool `json:"shutting_down"`
	// Budget accounts for each quantity, across every process that shares it. It
	// is empty if there is no budget, and nil while that is unknown.
	Budget []admission.Usage `json:"budget"`
	// Pools are in the order of the config, followed by removed ones that still have workers.
	Pools []PoolStatus `json:"pools"`
	// Kept lists the files of failed jobs that are kept for a shell, the newest first.
	Kept     []backend.Kept `json:"kept,omitempty"`
	Warnings []string       `json:"warnings,omitempty"`
}

// PoolStatus is one profile at one scope.
type PoolStatus struct {
	Profile  string   `json:"profile"`
	Scope    string   `json:"scope"`
	ScaleSet string   `json:"scale_set"`
	Labels   []string `json:"labels"`
	Health

	// Waiting counts the pool's jobs that no worker is running. Nil means unknown. While
	// the pool is full it is a lower bound, as GitHub does not tell of the rest of its queue.
	Waiting *int `json:"waiting"`
	// FullSince is when the pool last had room for another job. It is zero unless the pool is full.
	FullSince time.Time `json:"full_since,omitzero"`
	// FullSeconds is how long the pool has been full in all, since the manager started.
	FullSeconds float64 `json:"full_seconds"`
	// HandedBack reports that the waiting jobs have been left in GitHub's queue, where
	// they do not lapse. They keep their place in line on this host.
	HandedBack bool `json:"handed_back,omitempty"`
	// Advertised is how many jobs GitHub may assign. Zero means that the pool is not asking for any.
	Advertised int `json:"advertised"`
	// Reconnects counts the message sessions that were lost and opened again.
	Reconnects int `json:"reconnects"`

	// CredentialExpires is when the scope's token ends. It is zero for an App, and if GitHub names no date.
	CredentialExpires time.Time `json:"credential_expires,omitzero"`

	// Max, Hot and Stopped are the capacity in force, and Window is its name.
	Max     int    `json:"max"`
	Hot     int    `json:"hot"`
	Stopped int    `json:"stopped"`
	Window  string `json:"window,omitempty"`

	// Image is the pinned image of new workers, and SpecHash identifies their whole shape.
	Image    string             `json:"image,omitempty"`
	SpecHash string             `json:"spec_hash,omitempty"`
	Cost     profile.Quantities `json:"cost"`

	// Guarantee is what the profile can count on, for Reserved workers if it has a reservation. It is
	// empty if that is unknown, or if the pool takes no jobs.
	Guarantee admission.Guarantee `json:"guarantee,omitempty"`
	Reserved  int                 `json:"reserved,omitempty"`
	// Withheld is why admission grants less than the pool wants, be it for jobs or for warmth.
	Withheld admission.Withheld `json:"withheld,omitzero"`

	// FreeDisk is the bytes free on the backend's disk. Nil means unknown.
	FreeDisk *int64 `json:"free_disk"`

	// Workers is nil while the backend has not been listed, and so is unknown.
	Workers []WorkerStatus `json:"workers"`
	// Exits counts the workers that have ended since the manager started.
	Exits       map[Cause]int `json:"exits,omitempty"`
	LastFailure *Failure      `json:"last_failure,omitempty"`
	Warnings    []string      `json:"warnings,omitempty"`
}

// Full reports that the pool takes no more jobs for lack of room, so that more than Waiting may wait on GitHub.
func (p PoolStatus) Full() bool { return !p.FullSince.IsZero() }

// Count returns how many of the pool's workers are in any of the states.
func (p PoolStatus) Count(states ...State) (n int) {
	for _, w := range p.Workers {
		for _, state := range states {
			if w.State == state {
				n++
			}
		}
	}
	return n
}

// Failure is a worker that went wrong.
type Failure struct {
	Time    time.Time `json:"time"`
	Worker  string    `json:"worker"`
	Cause   Cause     `json:"cause"`
	Message string    `json:"message"`
	// Output is the last that the worker printed.
	Output []string `json:"output,omitempty"`
}
