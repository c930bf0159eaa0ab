# Loads an nftables table, and loads it again whenever it is deleted or changed.
# It ends if it cannot. Its arguments are the table's name, and then its lines.
exec 2>&1
trap 'exit 1' TERM
table=$1
shift

fail() {
	echo "$1"
	exit 1
}

# Otherwise the rules would not see what one worker sends to another.
setting=/proc/sys/net/bridge/bridge-nf-call-iptables
[ -r $setting ] && read -r filtered <$setting
[ "$filtered" = 1 ] || fail "the host does not filter bridges: run 'modprobe br_netfilter' and 'sysctl net.bridge.bridge-nf-call-iptables=1' there"

# The engine asks these servers for a worker, from the worker's address unless they are on loopback.
servers=
while read -r key address _ || [ -n "$key" ]; do
	case "$key $address" in
	"nameserver 127."* | "nameserver "*[!0-9.]*) ;;
	"nameserver "?*) servers="$servers$address, " ;;
	esac
done </etc/resolv.conf

# One transaction, so that no packet meets half a table.
load() {
	printf '%s\n' "define engine_dns = { ${servers:-8.8.8.8} }" "add table inet $table" "delete table inet $table" "$@" | nft -f -
}

load "$@" || fail "nft could not load the rules"
# Read only this once: a later reading could catch the next change, and take it for right.
loaded=$(nft list table inet "$table") || fail "nft could not read the rules back"
echo ::pitcrew::confined

# The monitor tells of a change at once. The ticks make up for any that it misses.
{
	while :; do
		nft monitor 2>/dev/null
		echo tick
		sleep 1
	done &
	while sleep 5; do echo tick; done
} | while read -r event; do
	case $event in
	tick | *" $table" | *" $table "*) ;;
	*) continue ;;
	esac
	[ "$(nft list table inet "$table" 2>/dev/null)" != "$loaded" ] || continue
	echo "the table $table was deleted or changed: loading it again"
	load "$@" || kill $$
done &
wait
