package github

import "github.com/pitcrew/pitcrew/internal/wrapper"

// ScopeAs finds an optional ability, such as [Verifier], in s or in a scope that
// s wraps. Use it in place of a type assertion.
//
// A scope that wraps another says so with a method Unwrap() Scope, which may
// return nil to hide the inner one. A manager warns of a wrapper that has none.
func ScopeAs[Ability any](s Scope) (Ability, bool) { return wrapper.As[Ability](s) }

// ListenerAs is [ScopeAs] for a listener's abilities, such as [Deleter]. The
// wrapper's method is Unwrap() Listener. A listener that wraps another needs it,
// or a manager's Teardown cannot delete the scale set.
func ListenerAs[Ability any](l Listener) (Ability, bool) { return wrapper.As[Ability](l) }
