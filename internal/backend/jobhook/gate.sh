# Runs the job_started hook. Its parent is Runner.Worker, which starts it with bash -e or sh -e,
# and with none of the workflow's env. The line above sets files, output and seconds.
set +e

# The job is stopped until the hook has passed, so it gets no further even if this script is killed.
kill -s STOP "$PPID"

# Prints the hook's last lines and the verdict. The prefix keeps a job's text from passing for the
# runner's own. Workflow commands are left out, as add-mask holds a secret.
report() {
	tail -n 20 "$files.log" | {
		last=
		while IFS= read -r line || [ -n "$line" ]; do
			case $line in '' | ::*) continue ;; esac
			printf 'job_started: %.1000s\n' "$line"
			last=": $line"
		done
		printf '::pitcrew::job_started failed: %s%.1000s\n' "$1" "$last"
	}
}

# The report comes first, as the worker ends soon after the kill.
refuse() {
	(report "$1" >>"$output")
	# GitHub shows what Runner.Worker wrote there as the job's error. macOS has no such path.
	(echo "The runner's job_started hook refused this job. Its operator can see why with: pitcrew job" >>"/proc/$PPID/fd/2")
	kill -s KILL "$PPID" "$$"
	exit 1
} 2>/dev/null

trap 'refuse "was interrupted"' HUP INT TERM
too_late="ran for longer than job_started_timeout (${seconds}s)"

# It sleeps a second at a time, so that killing it leaves no long sleep behind.
(
	while [ "$seconds" -gt 0 ] && sleep 1; do seconds=$((seconds - 1)); done
	echo late >"$files.late"
	refuse "$too_late"
) </dev/null >/dev/null 2>&1 &
timer=$!

# A stopped parent reads no pipe, so the output goes to a file.
/bin/sh -e "$files.hook" </dev/null >"$files.log" 2>&1
status=$?

{
	kill -s KILL "$timer"
	wait "$timer"
} 2>/dev/null
[ ! -s "$files.late" ] || refuse "$too_late"
[ "$status" = 0 ] || refuse "exited with status $status"

(echo '::pitcrew::job_started passed' >>"$output") 2>/dev/null
kill -s CONT "$PPID"
cat "$files.log"
exit 0
