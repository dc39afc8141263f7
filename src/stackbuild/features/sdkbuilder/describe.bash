# Prints what recipes set, as fields that end in NUL. Sourced after setup.bash, with descriptor 3
# as its output. Input: __others (recipes beyond the core list), __with_core, and __names (further
# variables and functions to print).

__print_names() {
    local __name
    for __name in "$@"; do
        local -n __values=$__name
        local __value
        for __value in "${__values[@]}"; do
            printf 'value\0%s\0%s\0' "$__name" "$__value"
        done
        unset -n __values
    done
    for __name in "${__names[@]}"; do
        if [[ -v $__name ]]; then
            [[ ${!__name@a} == *x* ]] && printf 'exported\0%s\0\0' "$__name"
            printf 'variable\0%s\0%s\0' "$__name" "${!__name}"
        elif declare -F "$__name" > /dev/null; then
            printf 'function\0%s\0' "$__name"
            declare -f "$__name"
            printf '\0'
        fi
    done
} >&3

__describe='
    __announce "$__file"
    __begin_recipe "$__file"
    source "$__file"
    __status=$?
    set +eu
    printf "file\0%s\0%s\0" "$__file" "$__status" >&3
    __print_names "${!BINFO_APP_@}" CMAKE_BUILD_TYPE_DEFAULT APP_CMAKE_CFG_FLAGS_DEFAULT'

printf 'file\0\0%s\0' 0 >&3
__print_names __core SDK_SRC_ROOT_DIR BUILD_ROOT_DIR SDK_SRC_PYTHON_WHEEL_BACKUP_DIR PATCH_FILE_ROOT_DIR \
    INSTALL_DIR_PREFIX_SDK_{ROOT,AI_MODELS} UPSTREAM_REPO_VERSION_TAG_DEFAULT ROCM_{MAJOR,MINOR,PATCH}_VERSION

declare -A __done
if [[ $__with_core ]]; then
    for __file in "${__core[@]}"; do
        __done[$__file]=1
        [[ -f $__file ]] && eval "$__describe"
    done
fi
# These are built in many combinations, so none may leave its mark on another.
for __file in "${__others[@]}"; do
    [[ ${__done[$__file]} ]] || (eval "$__describe")
done
exit 0
