package profile

// Resources are the limits of one worker. A zero field means no limit, or the
// image's own size for a VM.
type Resources struct {
	// CPUs may be a fraction.
	CPUs float64
	// Memory is in bytes.
	Memory int64
}
