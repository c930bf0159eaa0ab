# A worker's first process. Its arguments are the folders that may hold the runner.
# It uses only what a POSIX shell has built in, and forks only for hooks.

# The engine's timestamps are in order only within one stream.
exec 2>&1
echo ::pitcrew::booted

pitcrew_preinstall=$PITCREW_PREINSTALL pitcrew_prerun=$PITCREW_PRERUN
unset PITCREW_PREINSTALL PITCREW_PRERUN
export RUNNER_MANUALLY_TRAP_SIG=1 RUNNER_ALLOW_RUNASROOT=1 ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE=1
export RUNNER_TOOL_CACHE="${RUNNER_TOOL_CACHE:-/opt/hostedtoolcache}"

enter_runner() {
	for pitcrew_dir do
		[ -x "$pitcrew_dir/run.sh" ] && cd "$pitcrew_dir" && return
	done
	return 1
}

# A hook that could read standard input would swallow the config.
hook() {
	[ -z "$1" ] || PITCREW_HOOK=$1 /bin/sh -ec 'eval "$PITCREW_HOOK"' hook </dev/null || exit
}

if [ -n "$pitcrew_preinstall" ]; then
	enter_runner "$@"
	hook "$pitcrew_preinstall"
fi
if ! enter_runner "$@"; then
	echo "found no run.sh that this user may run in: $*: set docker.runner_dir to the runner's folder"
	exit 127
fi
if [ -n "$pitcrew_preinstall" ]; then
	: >/.pitcrew/prepared
	echo ::pitcrew::prepared
fi

# A writer that died may have left half a line.
while :; do
	IFS= read -r pitcrew_line || exit
	case $pitcrew_line in '<'*'>') break ;; esac
done
: >/.pitcrew/launched
hook "$pitcrew_prerun"

pitcrew_line=${pitcrew_line#?}
export ACTIONS_RUNNER_INPUT_JITCONFIG="${pitcrew_line%?}"
echo ::pitcrew::launched
exec ./run.sh </dev/null
