# Fish completion for paceline. The command itself says what may come next.

function __paceline_complete
    set -l typed (commandline -opc)
    set -l current (commandline -ct)
    set -l program (string replace -r '^~' $HOME -- $typed[1])
    set -e typed[1]
    set -l answer ($program --complete $typed "$current" 2>/dev/null)
    set -l flag (string match -r -- '^--[^=]*=' "$current")
    set -l value (string replace -r -- '^--[^=]*=' '' "$current")

    switch "$answer[1]"
        case words
            printf '%s\n' "$flag"$answer[2..]
        case files
            printf '%s\n' "$flag"(__fish_complete_path "$value")
        case folders
            printf '%s\n' "$flag"(__fish_complete_directories "$value")
        case 'command *'
            set -l first (string replace -- 'command ' - $answer[1])
            set -l line (string escape -- $typed) "$current"
            complete --do-complete (string join ' ' -- $line[$first..-1])
    end
end

complete --command paceline --no-files --arguments '(__paceline_complete)'
