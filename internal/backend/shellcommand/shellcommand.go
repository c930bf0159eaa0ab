// Package shellcommand says what `pitcrew shell` runs in a worker, on any backend.
package shellcommand

// OrDefault returns a command, or else one that starts bash, or sh if the worker has no bash. That is not a
// login shell, which would replace the job's PATH.
func OrDefault(command []string) []string {
	if len(command) > 0 {
		return command
	}
	return []string{"/bin/sh", "-c", "command -v bash >/dev/null && exec bash; exec /bin/sh"}
}
