# Reads the JIT config, and leaves the runner running. A writer that died has sent no newline.
IFS= read -r ACTIONS_RUNNER_INPUT_JITCONFIG || exit
[ -x "$runner/run.sh" ] || { echo "found no run.sh in $runner" >&2; exit 1; }
mkdir "$state/launched" || exit
export ACTIONS_RUNNER_INPUT_JITCONFIG RUNNER_ALLOW_RUNASROOT=1 ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE=1

set -- ./run.sh
[ ! -f "$state/job_started" ] || set -- /bin/sh "$state/job_started" "$state"

# Without job control a background command ignores SIGINT, as would each step of
# a job that is cancelled. Only bash, which run.sh needs too, has it with no terminal.
bash -c '
	set -m
	{ /bin/sh "$1/enter" "${@:2}"; echo $? >"$1/exit"; } &
	echo $! >"$1/pid"
' pitcrew "$state" "$runner" "$@" </dev/null >>"$state/output" 2>&1 || { echo "bash did not start: the runner needs it" >&2; exit 1; }
