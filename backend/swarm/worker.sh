# The end of a worker's script, after the lines that set its pitcrew_ variables. Its
# arguments are the folders that may hold the runner. It uses only what a POSIX shell has built in.

# The engine's timestamps are in order only within one stream.
exec 2>&1
echo ::pitcrew::booted

unset TINI_KILL_PROCESS_GROUP
export RUNNER_MANUALLY_TRAP_SIG=1 RUNNER_ALLOW_RUNASROOT=1 ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE=1

# Prints the name of this process's user, if it has one. The image may lack `id`.
user_name() {
	[ -r /etc/passwd ] || return
	while read -r pitcrew_key pitcrew_uid _; do
		[ "$pitcrew_key" != Uid: ] || break
	done </proc/self/status
	while IFS=: read -r pitcrew_name _ pitcrew_id _ || [ -n "$pitcrew_name" ]; do
		[ "$pitcrew_id" = "$pitcrew_uid" ] && echo "$pitcrew_name" && return
	done </etc/passwd
	return 1
}

# A login would set it, as on GitHub's own runners.
if [ -z "$USER" ]; then
	USER=$(user_name) && export USER
fi

enter_runner() {
	for pitcrew_dir do
		[ -x "$pitcrew_dir/run.sh" ] && cd "$pitcrew_dir" && return
	done
	return 1
}

hook() {
	[ -n "$2" ] || return 0
	echo "::pitcrew::$1"
	PITCREW_HOOK=$2 /bin/sh -ec 'eval "$PITCREW_HOOK"' hook || exit
	echo ::pitcrew::booted
}

# Swarm replaces a task that fails. So this shell outlives a signal to its
# group, tells how the runner ended in the log, and exits with 0.
trap : TERM
(
	enter_runner "$@"
	hook preinstall "$pitcrew_preinstall"
	if ! enter_runner "$@"; then
		echo "found no run.sh that this user may run in: $*: set swarm.runner_dir to the runner's folder"
		exit 127
	fi
	hook prerun "$pitcrew_prerun"
	install_job_started "$PWD" "/proc/$$/fd/1" || exit
	export ACTIONS_RUNNER_INPUT_JITCONFIG="$pitcrew_config"
	echo ::pitcrew::launched
	exec ./run.sh
)
pitcrew_status=$?

# Swarm does not pass on that the engine saw a kill at the memory limit.
pitcrew_kills=0
for pitcrew_file in /sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control; do
	[ -r "$pitcrew_file" ] || continue
	while read -r pitcrew_key pitcrew_count; do
		[ "$pitcrew_key" != oom_kill ] || pitcrew_kills=$pitcrew_count
	done <"$pitcrew_file"
done
echo "::pitcrew::exited $pitcrew_status $pitcrew_kills"
exit 0
