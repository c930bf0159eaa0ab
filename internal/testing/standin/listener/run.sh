#!/bin/sh
# Stands in for the runner's run.sh and run-helper.sh: the same variables, signals and exit codes.
dir=$(cd "${0%/*}" && pwd)

if [ "$(id -u)" = 0 ] && [ -z "$RUNNER_ALLOW_RUNASROOT" ]; then
	echo "Must not run interactively with sudo"
	[ -z "$RUNNER_MANUALLY_TRAP_SIG" ]
	exit
fi

tries=${RUNNER_WAIT_FOR_DOCKER_IN_SECONDS:-0}
while [ "$tries" -gt 0 ] && ! docker ps >/dev/null 2>&1; do
	tries=$((tries - 1))
	sleep 1
done

# The listener has time to report its job. It takes either signal alike, but sh starts it with SIGINT ignored.
stop() {
	kill -TERM "$listener"
	echo "Exiting runner..."
	wait "$listener"
	exit "$1"
}
if [ -n "$RUNNER_MANUALLY_TRAP_SIG" ]; then
	trap 'stop 130' INT
	trap 'stop 143' TERM
fi

while :; do
	"$dir/bin/Runner.Listener" run "$@" &
	listener=$!
	wait "$listener"
	code=$?
	case $code in
	2 | 3 | 4) echo "Restarting runner..." ;;
	*) break ;;
	esac
done

echo "Runner listener exit with $code return code."
echo "Exiting runner..."
if [ "$code" = 7 ] && [ "$ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE" = 1 ]; then
	exit 7
fi
