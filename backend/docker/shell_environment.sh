# Prints the folder of a container's main process, a NUL, and then that process's environment.
# The main process is the first child of the engine's init.
pid=1
while [ $((pid += 1)) -lt 300 ]; do
	{ read -r stat <"/proc/$pid/stat"; } 2>/dev/null || continue
	set -- ${stat##*) }
	[ "$2" = 1 ] || continue
	cd -P "/proc/$pid/cwd" || exit
	printf '%s\0' "$PWD"
	exec cat "/proc/$pid/environ"
done
echo "found no main process" >&2
exit 1
