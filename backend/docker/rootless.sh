# A rootless sidecar's first process. It runs PITCREW_SCRIPT, with these arguments,
# as root of a new user namespace, in a network of its own that leads to the worker's.

exec 2>&1

# setting_is FILE VALUE
setting_is() { [ "$(cat "$1" 2>/dev/null)" = "$2" ]; }

refuse() {
	echo "the engine's host $1"
	exit 1
}

setting_is /proc/sys/user/max_user_namespaces 0 &&
	refuse "allows no user namespaces: run 'sysctl user.max_user_namespaces=15000' there"
setting_is /proc/sys/kernel/unprivileged_userns_clone 0 &&
	refuse "allows user namespaces only for root: run 'sysctl kernel.unprivileged_userns_clone=1' there"
setting_is /proc/sys/kernel/apparmor_restrict_unprivileged_userns 1 && setting_is /proc/self/attr/current unconfined &&
	refuse "blocks user namespaces with AppArmor, and lacks the profile that allows them: run 'apparmor_parser -r /etc/apparmor.d/rootlesskit' there"

# The manager opens the device to this user, if the host has not.
tries=0
until [ -w /dev/net/tun ]; do
	tries=$((tries + 1))
	[ $tries -lt 600 ] || refuse "lets only root open /dev/net/tun: run 'chmod 666 /dev/net/tun' there"
	sleep 0.05
done

# RootlessKit writes a resolv.conf of its own, with no search domains.
PITCREW_SEARCH=$(grep '^search' /etc/resolv.conf)
export PITCREW_SEARCH

# RootlessKit prints the command line of a child that fails, so the script and its marks stay out of that.
# slirp4netns is several times as fast with large packets.
exec rootlesskit --state-dir="$XDG_RUNTIME_DIR/rootlesskit" \
	--net=slirp4netns --mtu=65520 --slirp4netns-sandbox=auto --slirp4netns-seccomp=auto --disable-host-loopback \
	--port-driver=builtin --copy-up=/etc --copy-up=/run /bin/sh -c 'eval "$PITCREW_SCRIPT"' pitcrew "$@"
