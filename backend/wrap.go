package backend

import "github.com/pitcrew/pitcrew/internal/wrapper"

// As finds an optional ability, such as [Parker], in b or in a backend that b
// wraps. Use it in place of a type assertion.
//
// A backend that wraps another says so with a method:
//
//	func (w logged) Unwrap() backend.Backend { return w.Backend }
//
// It then has every ability of the inner backend, and its own come first. Calls
// of an inner ability do not pass through the wrapper. So a wrapper that changes
// workers' names or owners returns nil from Unwrap, and implements the abilities
// that it wants to keep. A manager warns of a wrapper that has no Unwrap.
func As[Ability any](b Backend) (Ability, bool) { return wrapper.As[Ability](b) }
