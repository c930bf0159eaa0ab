# Completion of PROGRAM for bash 4 or later. In ~/.bashrc: source <(PROGRAM completion bash)
FUNCTION() {
	local line=${COMP_LINE:0:COMP_POINT} words=() piece kind word help
	# Bash breaks words at = and : too. Join the pieces that no space parts.
	for piece in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
		[[ ${#words[@]} -gt 0 && $line != [[:space:]]* ]] || words+=("")
		line=${line#"${line%%[![:space:]]*}"}
		words[${#words[@]}-1]+=${line:0:${#piece}}
		line=${line:${#piece}}
	done
	COMPREPLY=()
	{
		read -r kind
		while read -r word help; do COMPREPLY+=("$word"); done
	} < <("${1/#\~/$HOME}" __complete -- "${words[@]:1}" 2>/dev/null)
	case $kind in
	files) compopt -o default ;;
	folders) compopt -o dirnames ;;
	esac
}
complete -F FUNCTION PROGRAM
