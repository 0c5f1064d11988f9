# shellcheck shell=bash
# Bash completion for paceline. The command itself says what may come next.

_paceline() {
    local command=${1/#\~/$HOME} current=$2 typed=() i kind count word
    # Bash splits --flag=value into three words.
    for ((i = 1; i < COMP_CWORD; i++)); do
        [ "${COMP_WORDS[i]}" = = ] || typed+=("${COMP_WORDS[i]}")
    done
    COMPREPLY=()
    {
        read -r kind count
        while IFS=$'\t' read -r word _; do
            [[ $word != "$current"* ]] || COMPREPLY+=("$word")
        done
    } < <("$command" --complete "${typed[@]}" "$current" 2>/dev/null)

    case $kind in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    command)
        for ((i = COMP_CWORD; count > 1; i--)); do
            [ "${COMP_WORDS[i - 1]}" = = ] || count=$((count - 1))
        done
        if declare -F _command_offset >/dev/null; then
            _command_offset "$i"
        else
            compopt -o default
        fi
        ;;
    esac
}

complete -F _paceline paceline
