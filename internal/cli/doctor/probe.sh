# Says what a job would find in this worker. Each line of the report starts with
# a mark. The arguments are that mark, whether to run a container, and the
# commands to look for.
mark=$1
run_container=$2
shift 2

say() { printf '\n%s %s\n' "$mark" "$*"; }

for name do
	if command -v "$name" >/dev/null; then
		say found "$name"
	fi
done
if sudo -n true >/dev/null 2>&1; then
	say sudo-works
fi
if [ -n "$DOCKER_HOST" ] || [ -S /var/run/docker.sock ]; then
	say daemon-named
fi
say looked

if [ "$run_container" = true ] && command -v docker >/dev/null; then
	# This needs no registry. The image is an empty archive, and --init has the
	# daemon mount a static program of its own into the container.
	image=pitcrew.invalid/empty
	head -c 1024 /dev/zero | docker import - $image >/dev/null &&
		docker run --rm --init --pull never $image /sbin/docker-init --version
	status=$?
	docker rmi $image >/dev/null 2>&1
	say container-exited $status
fi
