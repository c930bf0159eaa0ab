// Package githubtest simulates GitHub's runner scale sets, with their
// oddities, for tests and demos.
//
// A [Server] is an [http.RoundTripper], which opens no socket, leaves no
// goroutine behind and so works under testing/synctest, and an [http.Handler], for
// other processes. Give the code under test [Server.Client] and
// [Server.Token], add jobs with [Server.Queue], and hand each JIT config to
// [RunRunner], the stand-in runner.
//
// # Hosts and scopes
//
// The REST API is at the root of api.github.com and api.SUB.ghe.com, and under
// /api/v3 on a host of any other name. All hosts are the same GitHub, and the
// URLs that it hands out keep the request's scheme and host. A scope is
// written as in its web address: "acme/app", "acme" or "enterprises/big". Each
// exists from its first use. An organization's sets take its repositories' jobs.
//
// Only repositories given to [Server.AddRepository] appear in listings, and
// they hold only the files given to [Server.PutFile]. Both have ETags.
//
// # Apps
//
// [Server.AddApp] adds an App, and so does the manifest flow. The server shows no page for
// that: it redirects at once, as if the user had confirmed. [Server.InstallApp] is their next step.
//
// # Steps
//
// A job with no steps lasts for its Duration, or until [Job.Finish]. A job with
// [JobSpec.Steps] really runs them: shell scripts and JavaScript actions, with
// services and a container if it has them. [Job.Steps] has their results and
// logs. The stand-in is no workflow engine. It reads no YAML, evaluates no
// expression, and has no composite or Docker action and no pre script. Of the
// commands in a step's output it obeys only add-mask.
//
// # Caches, artifacts and actions
//
// Every host has version 2 of the cache service, in JSON and in protobuf, and the
// artifact service, in JSON. Point a job's [Endpoints.ResultsURL] at the server,
// or call them with a [Server.RuntimeToken]. A lookup tries the token's own ref,
// a pull request's base and the default branch. At each it tries every key,
// exactly and then as a prefix, for which the newest entry wins. Each job is a
// workflow run of its own, and sees only that run's artifacts.
//
// The files go to blob storage that behaves like Azure's: a signed URL either
// reads or writes, and expires. An upload needs a Content-Length, and comes
// whole or in blocks. A download honours Range, x-ms-range and If-Match. The
// server holds each file once, in memory, and evicts nothing.
//
// [Server.PublishAction] offers an action's archive, and [Server.Traffic] counts what was downloaded.
//
// # Oddities
//
// These need no option:
//
//   - A set has one message session. An abandoned one blocks the next until it lapses.
//   - A set is assigned jobs up to the capacity of its session's last poll. A
//     job queued while that is 0 is stranded until another has the same labels.
//   - A message holds at most 50 events, and comes again, unchanged, until it is
//     acknowledged. The cursor only skips.
//   - An assignment that no runner takes ends as "canceled" and is made again.
//   - An update ignores labels, and the default group refuses public repositories.
//   - A runner that holds a job cannot be removed, nor can its set.
//   - Tokens expire, and the sign-in answer starts with a byte order mark.
//
// [Options] selects Enterprise Server's behaviour and the time limits.
//
// # Faults
//
// [Server.Intercept] spoils calls and [Server.InterceptRunners] spoils runners.
// Other methods change GitHub's state behind the client's back. Those that
// take the name of a set or a runner act on that name in every scope, and
// report whether they found one to act on.
//
// # Guesses
//
// GitHub publishes no specification of this protocol, and the simulator has
// not been compared with the live service. Where nothing is known, it chooses:
//
//   - A set with no session gets no new jobs. Of several sets, the one with the
//     most room gets the job. Offers count against the capacity.
//   - A reassigned job keeps its id and may move to another set.
//   - A message's statistics date from its first delivery.
//   - A poll gets 401 once its session is gone, and 404 once its set is.
//   - Names ignore case, and ids are never used twice.
//   - Cache keys do not ignore case. A reservation blocks its key until it
//     lapses, and a finalized blob takes no more uploads.
//   - A read-only token's save gets 200, with ok false and a message.
package githubtest
