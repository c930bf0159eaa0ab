# Completion of PROGRAM for fish. In config.fish: PROGRAM completion fish | source
function FUNCTION
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l program (string replace -r -- '^~' $HOME $words[1])
    set -e words[1]
    command -q $program; or return
    set -l answer ($program __complete -- $words "$typed" 2>/dev/null)
    set -l flag (string match -r -- '^--[^=]*=' "$typed")
    set -l value (string replace -r -- '^--[^=]*=' '' "$typed")
    switch "$answer[1]"
        case files
            string join \n -- "$flag"(__fish_complete_path "$value")
        case folders
            string join \n -- "$flag"(__fish_complete_directories "$value")
        case words
            set -e answer[1]
            string join \n -- "$flag"$answer
    end
end
complete -c PROGRAM -f -a '(FUNCTION)'
