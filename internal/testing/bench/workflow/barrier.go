package workflow

import (
	"net/http"
	"sync/atomic"
)

// barrier answers no request until this many have come.
func barrier(parties int64) http.Handler {
	var arrived atomic.Int64
	complete := make(chan struct{})
	return http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if arrived.Add(1) == parties {
			close(complete)
		}
		select {
		case <-complete:
		case <-r.Context().Done():
		}
	})
}
