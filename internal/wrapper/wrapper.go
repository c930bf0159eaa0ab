// Package wrapper finds the optional abilities of a value that other values wrap.
//
// Throughout, I is an interface such as backend.Backend. A wrapper is an I that
// holds another I, and it gives access to that one with a method Unwrap() I.
package wrapper

import "reflect"

type unwrapper[I any] interface{ Unwrap() I }

// As returns the outermost value that is a T, among v and those that it wraps.
func As[T, I any](v I) (T, bool) {
	for {
		if ability, ok := any(v).(T); ok {
			return ability, true
		}
		outer, ok := any(v).(unwrapper[I])
		if !ok {
			var none T
			return none, false
		}
		v = outer.Unwrap()
	}
}

// MissingUnwrap returns the type name of the wrapper at which As stops because
// it has no Unwrap method, or "" if there is none.
func MissingUnwrap[I any](v I) string {
	for {
		outer, ok := any(v).(unwrapper[I])
		if !ok {
			break
		}
		v = outer.Unwrap()
	}
	innermost := reflect.TypeOf(v)
	if innermost == nil || !hides(innermost, reflect.TypeFor[I]()) {
		return ""
	}
	return innermost.String()
}

// hides reports whether t has a field that implements iface, and whose other
// methods are not promoted to t. It reads only types, as a field's value may
// be guarded by a lock.
func hides(t, iface reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return false
	}
	for _, field := range reflect.VisibleFields(t) {
		promotesAll := field.Anonymous && field.Type.Kind() != reflect.Interface
		if !promotesAll && field.Type.Implements(iface) {
			return true
		}
	}
	return false
}
