#compdef paceline
# Zsh completion for paceline. The command itself says what may come next.

local -a answer
answer=("${(@f)$(${~words[1]} --complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
[[ $answer[1] == command* ]] || compset -P '--[^=]#='

case $answer[1] in
words)
    answer=(${${${answer[2,-1]%$'\t'}//:/\\:}/$'\t'/:})
    _describe paceline answer
    ;;
files) _files ;;
folders) _files -/ ;;
command*)
    compset -n $((CURRENT + 1 - ${answer[1]#command }))
    _normal
    ;;
esac
