# Runs a sidecar's daemon. Its arguments are the daemon's. It says when the
# daemon answers, and ends when the daemon does.

exec 2>&1
receive variables
exec </dev/null

if [ -n "$PITCREW_DAEMON_JSON" ]; then
	printf %s "$PITCREW_DAEMON_JSON" >/run/daemon.json || exit
	set -- "$@" --config-file=/run/daemon.json
elif [ -r /etc/docker/daemon.json ]; then
	set -- "$@" --config-file=/etc/docker/daemon.json # a rootless daemon would look elsewhere
fi

[ -z "$PITCREW_SEARCH" ] || echo "$PITCREW_SEARCH" >>/etc/resolv.conf

# The mirror's relay listens on the worker's address, which the daemon and inner containers must be able to reach.
if [ -n "$PITCREW_RELAY" ]; then
	[ -z "$no_proxy" ] || export NO_PROXY="$no_proxy,$PITCREW_RELAY" no_proxy="$no_proxy,$PITCREW_RELAY"
	# A rootless daemon does not see the worker's network, and might give its range to an inner one.
	# It avoids any range that has a route.
	[ -z "$ROOTLESSKIT_STATE_DIR" ] || ip route add "${PITCREW_RELAY%.*}.0/32" dev tap0
fi

# On a network of the user's, the worker's name server is on a loopback address.
# Inner containers cannot reach that, and the daemon would give them Google's.
# From Docker 26, a comment lists the servers behind it.
if [ -n "$PITCREW_INHERIT_DNS" ] && grep -q '^nameserver 127.0.0.11' /etc/resolv.conf; then
	for server in $(grep '^# ExtServers:' /etc/resolv.conf | grep -oE '[0-9]+(\.[0-9]+){3}' | grep -v '^127\.'); do
		set -- "$@" "--dns=$server"
	done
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
unset PITCREW_DAEMON_JSON PITCREW_INHERIT_DNS PITCREW_INHERIT_MTU PITCREW_RELAY PITCREW_REUSED PITCREW_SCRIPT PITCREW_SEARCH DOCKER_TLS_CERTDIR

# Under cgroup v2, a group that has processes cannot hand controllers to its children.
cgroup=/sys/fs/cgroup
if [ -w $cgroup/cgroup.subtree_control ] && mkdir -p $cgroup/init 2>/dev/null; then
	for pid in $(cat $cgroup/cgroup.procs); do
		echo "$pid" >$cgroup/init/cgroup.procs
	done 2>/dev/null
	read -r controllers <$cgroup/cgroup.controllers
	for controller in $controllers; do
		echo "+$controller" >$cgroup/cgroup.subtree_control
	done
fi

set -- dockerd "$@"
if [ -n "$ROOTLESSKIT_STATE_DIR" ]; then
	# These lead to the image's own folders, which the daemon cannot write to.
	rm -f /run/docker /run/containerd /run/xtables.lock
	# The official image keeps another iptables for a kernel that lacks nftables.
	iptables -nL >/dev/null 2>&1 || PATH=/usr/local/sbin/.iptables-legacy:$PATH
elif command -v dockerd-entrypoint.sh >/dev/null; then
	# The official image's script picks the iptables that suits the host's kernel.
	set -- dockerd-entrypoint.sh "$@"
fi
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
