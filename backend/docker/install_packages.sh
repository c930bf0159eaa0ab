# Installs the apt packages that its arguments name, as root, in a build.
# Its folder also holds ca.crt and nameservers, which may be empty, and is removed.
# packages.go turns the exit statuses from 90 on into messages.
set -eu
here=${0%/*}
export DEBIAN_FRONTEND=noninteractive LC_ALL=C HOME=/root
export PATH="/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:$PATH"

command -v apt-get >/dev/null || exit 90

# The builder takes no name servers, but its resolv.conf is no part of the image.
# Docker's own resolver stays first, as it knows the names of containers.
if [ -s "$here/nameservers" ]; then
	kept=$(sed '/^nameserver 127\.0\.0\.11$/!{/^nameserver/d;}' /etc/resolv.conf)
	echo "$kept" | cat - "$here/nameservers" >/etc/resolv.conf
fi

# apt works in this folder, so the image's own lists and settings stay as they are.
mkdir -p "$here/lists/partial" "$here/cache/archives/partial"
cat >"$here/apt.conf" <<END
Dir::State::Lists "$here/lists";
Dir::Cache "$here/cache";
Acquire::Languages "none";
Acquire::Retries "2";
APT::Get::Assume-Yes "true";
APT::Get::allow-downgrades "true";
APT::Install-Recommends "false";
APT::Update::Error-Mode "any";
// Otherwise an unknown name with a dot or a plus is taken for a regular expression.
APT::Cmd::Pattern-Only "true";
Dpkg::Options { "--force-confdef"; "--force-confold"; };
Dpkg::Use-Pty "false";
END
if [ -s "$here/ca.crt" ]; then
	cat /etc/ssl/certs/ca-certificates.crt >>"$here/ca.crt" 2>/dev/null || true
	echo "Acquire::https::CaInfo \"$here/ca.crt\";" >>"$here/apt.conf"
fi
apt() { apt-get --quiet --config-file "$here/apt.conf" "$@"; }

for package; do
	case ${package%%=*} in
	*:all | *:any | *:native) ;;
	*:*)
		name=${package%%=*}
		dpkg --add-architecture "${name#*:}"
		;;
	esac
done

# A source that fails does no harm if the others have every package.
echo "pitcrew: reading the package lists"
updated=true
apt update >"$here/update.log" 2>&1 || updated=false
if ! apt install --simulate -- "$@" >"$here/plan.log" 2>&1; then
	if $updated; then
		sed '/^Reading /d; /^Building /d' "$here/plan.log"
		exit 92
	fi
	sed -n '/^E: Some index files/d; /^[EW]: /p' "$here/update.log" "$here/plan.log"
	exit 91
fi
# apt closes its status descriptor for the packages' scripts, so that cannot be 1 itself.
apt install --download-only -o APT::Status-Fd=3 -- "$@" 3>&1 || exit 93
apt install -o APT::Status-Fd=3 -- "$@" 3>&1

# A worker serves one job, so pip may install beside the system's packages, as it may on a hosted runner.
case " $* " in
*" python3-pip"[\ =]*) [ -e /etc/pip.conf ] || printf '[global]\nbreak-system-packages = true\n' >/etc/pip.conf ;;
esac

echo "pitcrew: saving the image"
rm -rf "$here"
