// Package schedules manages GitHub's scheduled workflows: those with
// "on: schedule". GitHub does the firing. This package finds the schedules,
// tells how they fare, and changes them.
//
// Make a [Client] with [New]. Each operation takes a request and returns a
// result that encodes as JSON, in which a value that is not known is absent.
//
//   - [Client.List] and [Client.Status] read a repository, or all those of an
//     organization or user.
//   - [Client.Pause], [Client.Resume], [Client.Fire], [Client.CancelRun] and
//     [Client.Rerun] act at once.
//   - [Client.Create], [Client.Edit] and [Client.Delete] open a pull request.
//   - [Client.Sweep] deals with expired, failing and overdue schedules,
//     and [Client.InstallSweeper] proposes a workflow that does so daily.
//   - [Lint] checks a file, and needs no Client.
//
// # Names
//
// A repository is "OWNER/NAME". A workflow is named by its file, as
// "nightly.yml", "nightly" or ".github/workflows/nightly.yml".
//
// # Faults
//
// A workflow or repository that cannot be read hides no other: it becomes a
// [Problem] in the result. An error means that the request as a whole failed.
// Test it with [errors.Is] for [ErrInvalid], [ErrNotFound], [ErrPermission],
// [ErrRefused] and [ErrConflict].
//
// # Rate limits
//
// A Client paces itself below GitHub's secondary limits. If GitHub refuses a
// request for a limit all the same, the Client logs that and waits, which can
// take an hour: bound it with the context. Writes go one at a time, and one
// that may have taken effect is never sent again.
package schedules
