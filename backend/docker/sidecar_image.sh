# Readies an image for a rootless daemon. It runs once, as root, in an ordinary container.
set -e
account=$1 id=$2 highest_id=$3 home=$4 data=$5 root_only=$6

for program in rootlesskit slirp4netns newuidmap newgidmap; do
	command -v $program >/dev/null && continue
	echo "it has no $program, which a rootless daemon needs: use a dind-rootless image, or set docker.sidecar.privileged"
	exit 1
done

mkdir -p "$home/run" "$data" "$root_only/sys"
chmod 700 "$root_only"
if ! chown "$highest_id:$highest_id" "$home" 2>/dev/null; then
	echo "the engine has too few user ids for a rootless daemon, as when it is rootless itself: set docker.sidecar.privileged"
	exit 1
fi
chown -R "$id:$id" "$home"
echo "$account:x:$id:$id::$home:/bin/sh" >>/etc/passwd
echo "$account:x:$id:" >>/etc/group

# newuidmap and newgidmap need their rights, and do only what subuid and subgid allow.
find / -xdev -type f \( -perm -4000 -o -perm -2000 \) ! -name newuidmap ! -name newgidmap -exec chmod ug-s {} \;
