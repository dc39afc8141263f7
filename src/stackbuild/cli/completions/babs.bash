# Completion for babs. In ~/.bashrc: eval "$(babs completion bash)"
_babs() {
    local line=${COMP_LINE:0:COMP_POINT} answer word
    mapfile -t answer < <("${1/#\~/$HOME}" "--complete=$line" 2>/dev/null)
    COMPREPLY=()
    case ${answer[0]-} in
        files) compopt -o default ;;
        folders) compopt -o dirnames ;;
        words)
            # Bash replaces only $2, which starts after the last = or : of the word.
            local kept=${line%"$2"}
            kept=${kept##*[[:space:]]}
            kept=${kept//[\'\"]/}
            for word in "${answer[@]:1}"; do
                word=${word%%$'\t'*}
                COMPREPLY+=("${word#"$kept"}")
            done
            if [[ ${COMPREPLY[0]-} == *= ]]; then compopt -o nospace; fi
            ;;
    esac
}
complete -F _babs babs
