package backendtest

// RunnerScript returns the run.sh that the suite expects in its image, which also
// needs sleep, cat and tail. It runs its JIT config as shell text, in which the
// suite uses only these commands, separated by semicolons:
//
//	echo TEXT      print a line
//	printf TEXT    print without a newline
//	warn TEXT      print a line on standard error
//	count N        print the lines 1 to N
//	fill N         print a line of N times 1,000 x
//	sleep SECONDS
//	catch          from here on, outlive the signal to stop
//	await          after catch, wait for that signal
//	job            act out a job, which runs the runner's hook and then prints "step"
//	exit CODE
//	: TEXT         do nothing
func RunnerScript() string { return runnerScript }

const runnerScript = `#!/bin/sh
warn() { echo "$@" >&2; }
count() { i=0; while [ "$i" -lt "$1" ]; do i=$((i + 1)); echo "$i"; done; }
fill() {
	x=xxxxxxxxxx; x=$x$x$x$x$x$x$x$x$x$x; x=$x$x$x$x$x$x$x$x$x$x
	i=0; while [ "$i" -lt "$1" ]; do i=$((i + 1)); printf %s "$x"; done; echo
}
catch() { trap 'signalled=1' INT TERM; }
await() { while [ -z "$signalled" ]; do sleep 1; done 2>/dev/null; }
job() { /bin/sh -c 'GITHUB_JOB=build /bin/sh -e "$ACTIONS_RUNNER_HOOK_JOB_STARTED"; echo step'; } 2>/dev/null
eval "$ACTIONS_RUNNER_INPUT_JITCONFIG"
`
