cd "$HOME" || exit
case $1 in /*) runner=$1 ;; *) runner=$HOME/$1 ;; esac
shift
state=$HOME/.pitcrew
