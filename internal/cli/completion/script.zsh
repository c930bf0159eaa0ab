#compdef PROGRAM
# Completion of PROGRAM for zsh. In ~/.zshrc, after compinit: source <(PROGRAM completion zsh)
FUNCTION() {
	local -a answer offered
	answer=("${(@f)$(${~words[1]} __complete -- "${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
	compset -P 1 '--*='
	case $answer[1] in
	files) _files ;;
	folders) _files -/ ;;
	*)
		offered=(${${${answer[2,-1]}%$'\t'}/$'\t'/:})
		_describe PROGRAM offered
		;;
	esac
}
if [[ $funcstack[1] == _PROGRAM ]]; then
	FUNCTION "$@" # loaded from $fpath, at the first Tab
fi
compdef FUNCTION PROGRAM
