# Prints the runner's exit status or "-", and then up to $2 bytes of output after the first $1.
# It waits a while for either. It cannot wait for good, as it may not notice that its caller has gone.
ended() {
	[ -s "$state/exit" ] && return
	[ -s "$state/pid" ] && read -r pid <"$state/pid" && ! kill -0 "$pid" 2>/dev/null
}
grown() { [ "$2" -gt 0 ] && [ -f "$state/output" ] && [ $(($(wc -c <"$state/output"))) -gt "$1" ]; }

looks=100
until ended || grown "$@" || [ $((looks -= 1)) -eq 0 ]; do sleep 0.2; done

if ! ended; then
	echo -
elif [ -s "$state/exit" ]; then
	read -r code <"$state/exit"
	echo "$code"
else
	echo 137
fi
if grown "$@"; then tail -c "+$(($1 + 1))" "$state/output" | head -c "$2"; fi
