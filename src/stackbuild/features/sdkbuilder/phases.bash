# Runs what `babs` writes to the pipe $__requests, and answers with its status on $__replies.
# Sourced after setup.bash. The pipes are opened for each message, so that no build inherits them.

__say() { printf '\n==> %s: %s\n' "$__phase" "$*"; }

# The expansions below lack quotes on purpose: recipes rely on word splitting and globbing.
__run_entries() {
    local __entry __status
    for __entry in "$@"; do
        [[ $__entry ]] || break
        __say "$__entry"
        if [[ $__phase == build ]]; then
            $__entry
            __status=$?
            [[ -v BINFO_APP_NO_BUILD_CMD_RESULT_CHECK ]] && __status=0
        else
            eval $__entry
            __status=$?
        fi
        ((__status == 0)) || return $__status
    done
    return 0
}

__run_words() {
    __say "$@"
    "$@"
}

# Arguments: the phase, its array, and the variable that switches it off.
__run_phase() {
    __phase=$1
    local __entries="$2[@]"
    cd "$BINFO_APP_BUILD_DIR" || return
    if [[ -v $3 ]]; then
        return 0
    elif [[ ${!2} ]]; then
        __run_entries "${!__entries}"
    elif [[ $__phase == config && $BINFO_APP_CMAKE_CFG ]]; then
        __run_words cmake -DCMAKE_BUILD_TYPE=${BINFO_APP_CMAKE_BUILD_TYPE:-$CMAKE_BUILD_TYPE_DEFAULT} \
            $APP_CMAKE_CFG_FLAGS_DEFAULT $BINFO_APP_CMAKE_CFG
    elif [[ $__phase == build ]]; then
        __run_words make VERBOSE=1 -j$BINFO_BUILD_CPU_COUNT
    elif [[ $__phase == install ]]; then
        __run_words make install
    fi
}

while IFS= read -r -d '' __request < "$__requests" && [[ $__request ]]; do
    eval "$__request"
    echo $? > "$__replies"
    set +eu
done
