package assemble

import "errors"

// An invalidError is a fault of the config, or of a file or variable that it names.
type invalidError struct{ cause error }

func (e invalidError) Error() string { return e.cause.Error() }
func (e invalidError) Unwrap() error { return e.cause }

// Invalid marks an error as a fault of the config, and not of the host or GitHub. It returns nil for nil.
func Invalid(err error) error {
	if err == nil {
		return nil
	}
	return invalidError{err}
}

// IsInvalid reports whether an error wraps one that [Invalid] has marked.
func IsInvalid(err error) bool {
	_, ok := errors.AsType[invalidError](err)
	return ok
}
