// Package mirror is the host's copy of what jobs download from GitHub: caches, and the archives of public actions.
//
//	step ─► relay, in the worker ─► the worker's socket ─► Mirror ─► GitHub
//	          └───────────── artifacts, and all that the mirror declines ──┘
//
// GitHub decides, and the mirror only carries bytes. Each lookup and reservation goes to GitHub with the job's own
// token, and each download is first put to GitHub's storage. A copy is known by what GitHub said of it: its place,
// its ETag and its size.
//
// The mirror may decline any request, or die in the middle of one. The relay then goes to GitHub itself.
//
//   - worker.go and socket.go give each worker its folder and socket. backend.go does that as workers come and go.
//   - calls.go forwards lookups and reservations, to the hosts of hosts.go. twirp.go swaps the URL in their answers.
//   - download.go serves a blob, fetch.go gets one from GitHub, and upload.go keeps one on its way there.
//   - trace.go learns from runners' output which actions jobs use. Package actions fetches them.
//   - counts.go, totals.go and report.go say what jobs have got.
//   - Package store keeps the files, and package scripts has the relay and the shim that leads steps to it.
package mirror
