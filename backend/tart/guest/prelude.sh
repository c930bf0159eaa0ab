# An agent that systemd starts as root has no HOME.
[ -n "$HOME" ] || eval "export HOME; HOME=~$(id -un)"
cd "$HOME" || exit
case $1 in /*) runner=$1 ;; *) runner=$HOME/$1 ;; esac
shift
state=$HOME/.pitcrew
