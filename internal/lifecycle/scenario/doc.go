// Package scenario tests a manager through its public API, one behaviour a test. Each test runs the real listener
// and admitter against a simulated GitHub and host, on a virtual clock.
//
// # Faults
//
// Each of these has a test whose name starts with its number, here or in a backend's package.
//
// GitHub:
//
//   - F01 Another session holds the scale set. It is waited out, and the set is never deleted to break it.
//   - F02 A token expires, or the session is lost. It is refreshed, or opened again.
//   - F03 Polls bring errors or empty answers. The last demand stands, and a session that only fails is closed.
//   - F04 A poll is never answered. It is given up.
//   - F05 The scale set vanishes. It is created again, and idle workers are replaced.
//   - F06 Events are repeated, stray or lost. They change nothing, and an old count is read again.
//   - F07 Jobs are offered and not assigned. They are acquired.
//   - F08 A rate limit is reached. Nothing is sent before its end, and the pool is withheld, not failing.
//   - F09 A credential is rejected. It is read again, and retried slowly.
//   - F10 Jobs were queued during downtime. The new session's count serves them.
//   - F11 The count omits assigned jobs. Recent assignments are its lower bound.
//   - F12 The count is too high. Demand that an online worker leaves untaken ranks with warm workers.
//   - F13 A job is cancelled before it starts. Its worker takes another, or goes after idle_timeout.
//   - F14 A profile is paused, or the host is full. Jobs are left for other hosts, or handed back.
//
// Workers:
//
//   - F15 Profiles burst together. The budget holds.
//   - F16 Warm workers or small jobs fill the host. Jobs go first, and a large one sets room aside.
//   - F17 A job lands on a worker as it retires. The worker stays.
//   - F18 The manager restarts under running jobs. They are adopted.
//   - F19 GitHub completes a job early. The worker stays while it prints or uses CPU.
//   - F20 The runner hangs after its job. It is removed once both its output and GitHub say that the job is over.
//   - F21 An idle worker's runner is gone or offline in two listings in a row. It is replaced.
//   - F22 GitHub drops an idle runner. It is replaced, and counted as expired.
//   - F23 A runner never connects. It is replaced after start_timeout.
//   - F24 A busy worker is killed. Its lease is free at once, and status says why.
//   - F25 Deregistration keeps failing. The lease is free at once, and the call is retried across restarts.
//   - F26 A registration's reply is lost. The runner is removed and made again.
//   - F27 The runner is outdated. The image's tag is checked, or else runners update themselves.
//   - F28 Starts keep failing. One worker at a time is tried, with a backoff.
//   - F29 Others' workers and runners have similar names. They are not touched.
//   - F30 A rollout meets a full host or an outage. It resumes by itself.
//
// The host:
//
//   - F31 The engine hangs or fails. Its workers keep their charge, and streams are opened again.
//   - F32 The image is missing, or the registry fails. No job is asked for without an image, and a local copy is used.
//   - F33 The disk fills. What is unused goes, no worker starts, and at last the job that fills it is ended.
//   - F34 A job needs Docker. Its worker has a private daemon.
//   - F35 A job or an operator looks for secrets. None is found.
//   - F36 A third macOS VM is wanted. The job is withheld until one of the two is free.
//   - F37 A VM never becomes usable. Its clone is deleted, and status names the stage.
//
// The runner:
//
//   - F38 It cannot acquire its job, and listens on with a spent registration. It is replaced.
//   - F39 It exits just after it connects, as its job was cancelled. That is a failure only if the next does the same.
//   - F40 It cannot update itself. It is not asked to, and the profile fails with the cause.
//   - F41 It is outdated, and retries before it exits. The last good spec is kept until the new one is proven.
//   - F42 The operator ends its job. It is signalled first, so that GitHub hears at once.
//   - F43 It prints its whole trace. The job message is not kept.
package scenario
