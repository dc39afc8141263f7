# Completion for babs. In ~/.zshrc, after compinit: eval "$(babs completion zsh)"
_babs() {
    local program=${(Q)words[1]} line="${words[1,CURRENT-1]} ${(q)${(Q)PREFIX}}" row
    local -a answer whole open
    answer=("${(@f)$(${program/#\~/$HOME} "--complete=$line" 2>/dev/null)}")
    case $answer[1] in
        files) compset -p ${#answer[2]}; _files ;;
        folders) compset -p ${#answer[2]}; _files -/ ;;
        words)
            for row in "${(@)answer[2,-1]}"; do
                row=${${${row//:/\\:}%$'\t'}/$'\t'/:}
                if [[ ${row%%:*} == *= ]]; then open+=($row); else whole+=($row); fi
            done
            _describe babs whole -M 'm:{a-zA-Z}={A-Za-z}' -- open -S ''
            ;;
    esac
}
compdef _babs babs
