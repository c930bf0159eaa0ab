# receive reads standard input until it has had a line of variables or a config,
# as asked. It exports the variables, and leaves the config in pitcrew_line.
# A writer that died may have left half a line, which has no end mark.
receive() {
	while IFS= read -r pitcrew_line || exit; do
		case $pitcrew_line in
		'<'*'>') [ "$1" != config ] || return 0 ;;
		'{ '*' }')
			# The shell's own complaint could show a value.
			if ! command eval "$(printf %b "$pitcrew_line")" 2>/dev/null; then
				echo "env sets a variable that this image's shell reserves: remove it from env"
				exit 1
			fi
			[ "$1" != variables ] || return 0
			;;
		esac
	done
}

