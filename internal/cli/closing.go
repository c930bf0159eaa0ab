package cli

import "time"

// closePatience bounds the wait for a reload that is stuck, as on a file that is a pipe.
const closePatience = 3 * time.Second

// closeAfterRun closes the backends again once their manager has stopped. They were first closed
// as it began to drain, and a Docker backend keeps its firewall's container for as long as it has workers.
func (r *reloader) closeAfterRun() {
	select {
	case <-r.stopped:
		r.close()
	case <-time.After(closePatience):
	}
}
