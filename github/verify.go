package github

import (
	"context"
	"errors"
	"fmt"

	"github.com/pitcrew/pitcrew/internal/github/access"
)

// A Verifier is a Scope that can try its credential before a manager relies on it.
type Verifier interface {
	// Verify signs in, and changes nothing on GitHub. An error that does not
	// wrap ErrRejected, such as an outage, says nothing about the credential.
	Verify(ctx context.Context) error
}

// ErrRejected means that a sign-in cannot succeed until the operator acts: GitHub
// refused the credential, or the server's certificate is not trusted.
var ErrRejected = errors.New("cannot sign in")

var _ Verifier = (*scope)(nil)

func (s *scope) Verify(ctx context.Context) error {
	l := &listener{scope: s}
	err := l.withRetries(ctx, func() error { return s.client.SignIn(ctx) })
	if access.Lasting(err) {
		return fmt.Errorf("%w: %w", ErrRejected, err)
	}
	return err
}
