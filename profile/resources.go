package profile

// Resources are the limits of one worker. A zero field means no limit, or the
// image's own size for a VM.
type Resources struct {
	// CPUs may be a fraction.
	CPUs float64
	// Memory is in bytes.
	Memory int64
	// Disk is the bytes that a worker may add to its host's disk. The manager
	// measures it, and ends a job that exceeds it. It needs a backend.UsageMeter.
	Disk int64 `json:",omitzero"` // so that digests of resources without it stay the same
}
