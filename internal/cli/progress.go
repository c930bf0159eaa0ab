package cli

import (
	"fmt"
	"sync"

	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/internal/text/redact"
)

// progress returns a function that shows a line about a profile's image or
// worker on standard error. It is safe for concurrent use.
func (in *invocation) progress() func(profileName, line string) {
	var writing sync.Mutex
	return func(profileName, line string) {
		line = redact.Secrets(line)
		if in.jsonLogs {
			in.logger.Info("progress", "profile", profileName, "detail", line)
			return
		}
		writing.Lock()
		defer writing.Unlock()
		fmt.Fprintln(in.Stderr, inert.Flat(profileName+": "+line))
	}
}
