# A worker's first process. Its arguments are the folders that may hold the runner.
# It uses only what a POSIX shell has built in, and grep if the image has it.

# The engine's timestamps are in order only within one stream.
exec 2>&1
echo ::pitcrew::booted

pitcrew_preinstall=$PITCREW_PREINSTALL pitcrew_prerun=$PITCREW_PRERUN
pitcrew_wait_for_env=$PITCREW_WAIT_FOR_ENV pitcrew_env_with_config=$PITCREW_ENV_WITH_CONFIG
# nproc knows nothing of a CPU quota, and obeys this variable.
[ -z "$PITCREW_CPUS" ] || export OMP_NUM_THREADS="${OMP_NUM_THREADS:-$PITCREW_CPUS}"
pitcrew_relay_node=$PITCREW_RELAY_NODE pitcrew_relay_shared=$PITCREW_RELAY_SHARED
unset PITCREW_PREINSTALL PITCREW_PRERUN PITCREW_WAIT_FOR_ENV PITCREW_ENV_WITH_CONFIG PITCREW_CPUS PITCREW_RELAY_NODE PITCREW_RELAY_SHARED
export RUNNER_MANUALLY_TRAP_SIG=1 RUNNER_ALLOW_RUNASROOT=1 ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE=1

# pip and others install commands there, and a hosted runner finds them.
export PATH="$PATH:$HOME/.local/bin"

# The runner takes any of these names. The image or env may have set one.
choose_tool_cache() {
	[ -n "$RUNNER_TOOL_CACHE$RUNNER_TOOLSDIRECTORY$AGENT_TOOLSDIRECTORY" ] || export RUNNER_TOOL_CACHE=/opt/hostedtoolcache
}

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

# start_relay returns once the mirror's relay is ready, or has failed. Without it, jobs go to GitHub.
start_relay() {
	pitcrew_relay=$("$pitcrew_relay_node" /.pitcrew/relay/main.js /.pitcrew/mirror/mirror.sock "${pitcrew_relay_node%/externals/*}/_work" \
		"${pitcrew_relay_shared:+shared}" 3>&1 </dev/null >/dev/null 2>&1 &)
	export ACTIONS_RUNNER_ACTION_ARCHIVE_CACHE="${ACTIONS_RUNNER_ACTION_ARCHIVE_CACHE:-/.pitcrew/actions}"
}

# An action may hand the relay's address on to later steps, which must not ask a proxy for it.
exempt_relay_from_proxy() {
	[ -n "$pitcrew_relay" ] && [ -n "$http_proxy$HTTP_PROXY$https_proxy$HTTPS_PROXY" ] || return 0
	pitcrew_direct=${no_proxy:-$NO_PROXY}
	export no_proxy="${pitcrew_direct:+$pitcrew_direct,}$pitcrew_relay" NO_PROXY="${pitcrew_direct:+$pitcrew_direct,}$pitcrew_relay"
}

# The shell's read makes a system call for each byte, and a config has thousands. grep reads blocks,
# which is safe because nothing follows a config.
receive_config() {
	if [ -x /bin/grep ]; then
		pitcrew_line=$(LC_ALL=C GREP_OPTIONS= /bin/grep -m 1 '^<.*>$') || exit
	else
		receive config
	fi
}

pitcrew_relay=
[ -z "$pitcrew_relay_node" ] || start_relay
[ -z "$pitcrew_wait_for_env" ] || receive variables
if [ -n "$pitcrew_preinstall" ]; then
	enter_runner "$@"
	choose_tool_cache
	hook "$pitcrew_preinstall"
fi
if ! enter_runner "$@"; then
	echo "found no run.sh that this user may run in: $*: set docker.runner_dir to the runner's folder"
	exit 127
fi
if [ -n "$pitcrew_preinstall$pitcrew_wait_for_env" ]; then
	: >/.pitcrew/prepared
	echo ::pitcrew::prepared
fi

[ -z "$pitcrew_env_with_config" ] || receive variables
receive_config
: >/.pitcrew/launched
choose_tool_cache
exempt_relay_from_proxy
hook "$pitcrew_prerun"
install_job_started "$PWD" "/proc/$$/fd/1" || exit

# For a shell. The exec makes the runner's environment readable in /proc.
[ "$pitcrew_line" != '<no runner>' ] || exec /bin/sh -c 'echo ::pitcrew::launched; while read -r _; do :; done'

pitcrew_line=${pitcrew_line#?}
export ACTIONS_RUNNER_INPUT_JITCONFIG="${pitcrew_line%?}"
echo ::pitcrew::launched
exec ./run.sh </dev/null
