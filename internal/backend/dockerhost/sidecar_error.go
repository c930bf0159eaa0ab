package dockerhost

// A SidecarError is a failure of a worker's own Docker daemon, and not of its runner's container.
type SidecarError struct{ Err error }

func (e SidecarError) Error() string { return e.Err.Error() }

func (e SidecarError) Unwrap() error { return e.Err }
