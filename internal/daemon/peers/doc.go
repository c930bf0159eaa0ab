// Package peers lets managers on several hosts be seen together. Each serves read-only JSON on its
// listen address, and a command or a console asks them all. Nothing is asked while nobody looks.
//
//   - api*.go serve the JSON, and client.go reads it from one peer.
//   - group.go asks every peer at once, and own_address.go finds this host among them.
//   - hosts.go joins their statuses, and poller.go does that for a page that must not wait.
//   - find_job.go looks for a job on every host, and join_jobs.go makes one report of what they have.
package peers
