# Its arguments are the gate's folder, the worker's output, the time limit in seconds, the gate's text and the hook's.
# A runner that cannot start the gate goes on with the job, so this checks what it needs.
install_gate() {
	case $1$2 in
	*[[:space:]\"\'\\]*)
		# The runner does not quote the gate's path.
		echo "job_started cannot be kept in $1: give that folder a path with no space, quote or backslash"
		return 1
		;;
	esac
	for pitcrew_tool in sh cat sleep tail; do
		command -v "$pitcrew_tool" >/dev/null && continue
		echo "job_started needs $pitcrew_tool, which is not on the worker's PATH: add it to the image"
		return 1
	done
	if has_own_job_hook; then
		echo "job_started needs ACTIONS_RUNNER_HOOK_JOB_STARTED, which the image or the runner's .env file already sets: remove that, and call its script from job_started"
		return 1
	fi

	pitcrew_gate=$1/.pitcrew-job-started
	if ! printf '%s\n' "$5" >"$pitcrew_gate.hook" ||
		! printf "files='%s' output='%s' seconds=%s\n%s" "$pitcrew_gate" "$2" "$3" "$4" >"$pitcrew_gate.sh" ||
		! true >"$pitcrew_gate.late"; then
		echo "job_started cannot be saved in $1: let the runner's user write there"
		return 1
	fi
	export ACTIONS_RUNNER_HOOK_JOB_STARTED="$pitcrew_gate.sh"
}

# What the .env file sets would replace the gate.
has_own_job_hook() {
	[ -z "$ACTIONS_RUNNER_HOOK_JOB_STARTED" ] || return 0
	[ -f .env ] || return 1
	while IFS= read -r pitcrew_setting || [ -n "$pitcrew_setting" ]; do
		case $pitcrew_setting in
		'#'*) ;;
		*ACTIONS_RUNNER_HOOK_JOB_STARTED=*) return 0 ;;
		esac
	done <.env
	return 1
}
