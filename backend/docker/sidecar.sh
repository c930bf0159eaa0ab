# A sidecar's first process. Its arguments are the daemon's. It says when the
# daemon answers, and ends when the daemon does.

exec 2>&1
receive variables
exec </dev/null

if [ -n "$PITCREW_CA" ]; then
	mkdir -p /etc/ssl/certs && printf '\n%s' "$PITCREW_CA" >>/etc/ssl/certs/ca-certificates.crt || exit
fi
if [ -n "$PITCREW_DAEMON_JSON" ]; then
	mkdir -p /etc/docker && printf %s "$PITCREW_DAEMON_JSON" >/etc/docker/daemon.json || exit
fi

# Packets above the worker's MTU would be lost. Only Docker 24 and later can
# pass it on to the networks that jobs make.
if [ -n "$PITCREW_INHERIT_MTU" ] && [ -r /sys/class/net/eth0/mtu ] && read -r mtu </sys/class/net/eth0/mtu && [ "$mtu" != 1500 ]; then
	set -- "$@" "--mtu=$mtu"
	case $(dockerd --help) in
	*--default-network-opt*) set -- "$@" "--default-network-opt=bridge=com.docker.network.driver.mtu=$mtu" ;;
	esac
fi
reused=$PITCREW_REUSED
unset PITCREW_CA PITCREW_DAEMON_JSON PITCREW_INHERIT_MTU PITCREW_REUSED DOCKER_TLS_CERTDIR

# Under cgroup v2, a group that has processes cannot hand controllers to its children.
cgroup=/sys/fs/cgroup
if [ -w $cgroup/cgroup.subtree_control ] && mkdir -p $cgroup/init; then
	for pid in $(cat $cgroup/cgroup.procs); do
		echo "$pid" >$cgroup/init/cgroup.procs
	done 2>/dev/null
	read -r controllers <$cgroup/cgroup.controllers
	for controller in $controllers; do
		echo "+$controller" >$cgroup/cgroup.subtree_control
	done
fi

# The official image's script picks the iptables that suits the host's kernel.
set -- dockerd "$@"
if command -v dockerd-entrypoint.sh >/dev/null; then
	set -- dockerd-entrypoint.sh "$@"
fi
command -v docker >/dev/null || { echo "this image has no docker command"; exit 127; }
"$@" &
daemon=$!
trap 'kill $daemon; wait $daemon; exit' TERM

export DOCKER_HOST="$PITCREW_SOCKET"
until docker version >/dev/null 2>&1; do
	kill -0 $daemon 2>/dev/null || { wait $daemon; exit; }
	sleep 0.1
done

# Only images and layers are meant to reach the next job.
if [ -n "$reused" ]; then
	for id in $(docker ps --all --quiet); do docker rm --force "$id" || exit; done
	for id in $(docker volume ls --quiet); do docker volume rm "$id" || exit; done
	docker network prune --force || exit
fi

echo ::pitcrew::prepared
wait $daemon
