# Sets a clock that lags by over a minute. $1 is the host's time in seconds, and $2 the same as date takes it.
[ $(($1 - $(date +%s))) -le 60 ] || sudo -n date -u "$2"
