# Clears what a worker may have left in the image, and tells whether there is a runner, and its date.
rm -rf "$state" && mkdir -m 700 "$state" && : >"$state/output" || exit

# Hooks and the runner start through this. The macOS images set their tools' paths in .zprofile.
# The profile's variables, if they have been sent, are set after that.
cat >"$state/enter" <<'END' || exit
if [ -f "$HOME/.pitcrew/env" ]; then
	PITCREW_DIR=$1
	shift
	set -- "$PITCREW_DIR" /bin/sh "$HOME/.pitcrew/env" "$@"
fi
if [ -f "$HOME/.zprofile" ] && command -v zsh >/dev/null; then
	exec zsh -lc 'cd "$1" && shift && exec "$@"' zsh "$@"
fi
cd "$1" && shift && exec "$@"
END

if [ -x "$runner/run.sh" ]; then echo "present $(date -r "$runner/run.sh" +%s)"; else echo absent; fi
