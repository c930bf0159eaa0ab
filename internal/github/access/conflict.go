package access

import "fmt"

// SessionConflict is a listener's complaint that a set has another message
// session. A lasting one has outlived any that a crash could have left.
func SessionConflict(set string, lasting bool) error {
	if lasting {
		return fmt.Errorf("another manager holds the message session of scale set %s: stop it, or give each host its own `instance`", set)
	}
	return fmt.Errorf("scale set %s has another message session: waiting for it to expire, which takes up to two minutes after a crash", set)
}
