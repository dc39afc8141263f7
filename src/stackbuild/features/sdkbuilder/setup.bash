# The shell that recipes expect. The checkout's own envsetup.sh is not read, since it may open a menu.
#
# Input, as shell variables: __prefix, __jobs and __models (each empty for the checkout's choice),
# __gpus (an array), __cpus and __memory (in GB). Sourced from the top level, in the checkout's root.

__settle_prefix() {
    : "${INSTALL_DIR_PREFIX_SDK_ROOT:=/opt/rocm_sdk_$ROCM_MAJOR_VERSION$ROCM_MINOR_VERSION$ROCM_PATCH_VERSION}"
    export INSTALL_DIR_PREFIX_SDK_ROOT=${__prefix:-$INSTALL_DIR_PREFIX_SDK_ROOT}
    export INSTALL_DIR_PREFIX_SDK_AI_MODELS=${__models:-${INSTALL_DIR_PREFIX_SDK_AI_MODELS:-/opt/rocm_sdk_models}}
    __sdk=$INSTALL_DIR_PREFIX_SDK_ROOT
    export ROCM_PATH=$__sdk
}

__describe_host() {
    local key value id= version=
    if [[ -r /etc/os-release ]]; then
        while IFS== read -r key value; do
            [[ $key == ID ]] && id=${value//\"/}
            [[ $key == VERSION_ID ]] && version=${value//\"/}
        done < /etc/os-release
    fi
    export ROCM_TARGET_TRIPLED=x86_64-rocm-linux-gnu ROCM_PYTHON_VERSION=v3.11.11
    case $id:$version in
        mageia:*) ROCM_TARGET_TRIPLED=x86_64-mageia-linux ;;
        ubuntu:21.* | ubuntu:22.04 | linuxmint:21.* | linuxmint:22.04) ROCM_PYTHON_VERSION=v3.10.16 ;;
    esac
}

__count_jobs() {
    local n=${BUILD_CPU_COUNT_MAX:-$__cpus} ram=$((__memory < 32 ? 32 : __memory)) name
    n=$((n < 1 ? 1 : n))
    local roomy=$((ram / n >= 3))
    export BUILD_CPU_COUNT_MAX=$n BUILD_CPU_COUNT_MIN=${BUILD_CPU_COUNT_MIN:-1}
    : "${BUILD_CPU_COUNT_DEFAULT:=$((roomy ? 7 * n / 8 : 3 * n / 4))}"
    : "${BUILD_CPU_COUNT_MODERATE:=$((roomy ? 3 * n / 4 : 5 * n / 8))}"
    : "${BUILD_CPU_COUNT_SAFE:=$((roomy && n <= 16 ? n / 2 : ram / 5))}"
    ((n > 16 && BUILD_CPU_COUNT_SAFE > BUILD_CPU_COUNT_MODERATE)) && BUILD_CPU_COUNT_SAFE=$BUILD_CPU_COUNT_MODERATE
    for name in BUILD_CPU_COUNT_{DEFAULT,MODERATE,SAFE}; do
        export "$name=$((${!name} < 1 ? 1 : ${!name}))"
    done
    export BINFO_BUILD_CPU_COUNT=${BINFO_BUILD_CPU_COUNT:-$BUILD_CPU_COUNT_DEFAULT}
    if [[ $__jobs ]]; then
        export {BUILD_CPU_COUNT_{MAX,DEFAULT},BINFO_BUILD_CPU_COUNT}="$__jobs"
        for name in BUILD_CPU_COUNT_{MODERATE,SAFE}; do
            export "$name=$((${!name} > __jobs ? __jobs : ${!name}))"
        done
    fi
}

__list_gpus() {
    local IFS=' '
    SPACE_SEPARATED_GPU_TARGET_LIST_DEFAULT="${__gpus[*]}"
    SEMICOLON_SEPARATED_GPU_TARGET_LIST_DEFAULT=${SPACE_SEPARATED_GPU_TARGET_LIST_DEFAULT// /;}
    COMMA_SEPARATED_GPU_TARGET_LIST_DEFAULT=${SPACE_SEPARATED_GPU_TARGET_LIST_DEFAULT// /,}
    LF_SEPARATED_GPU_TARGET_LIST_DEFAULT=${SPACE_SEPARATED_GPU_TARGET_LIST_DEFAULT// /$'\n'}
    BINFO_GPU_TARGET_COUNT_DEFAULT=${#__gpus[@]}
}

# What precedes the loading of each recipe. All that it leaves alone carries over.
__begin_recipe() {
    local name stem=${1##*/}
    set +eu
    cd "$SDK_ROOT_DIR" || return
    unset "${!BINFO_APP_@}"
    for name in "${!__restored[@]}"; do
        export "$name=${__restored[$name]}"
    done
    BINFO_APP_BUILD_DIR=$BUILD_ROOT_DIR/${stem%.binfo}
}

# Announces each file on standard error, so that a message or a sudden exit can be laid at its door.
# Recipes are sourced at the top level, where `declare` makes global variables.
__announce() { printf '\036%s\036' "$1" >&2; }
__read_optional='if [[ -e $__file ]]; then
    __announce "$__file"
    "$BASH" -n "$__file" || exit
    source "$__file"
    set +eu
    cd "$SDK_ROOT_DIR"
fi'

SDK_ROOT_DIR=$PWD
__file=$SDK_ROOT_DIR/binfo/build_version.sh; eval "$__read_optional"
__file=$SDK_ROOT_DIR/envsetup_user.sh; eval "$__read_optional"
__describe_host
__settle_prefix
: "${UPSTREAM_REPO_VERSION_TAG_DEFAULT:=rocm-$ROCM_MAJOR_VERSION.$ROCM_MINOR_VERSION.$ROCM_PATCH_VERSION}"
export BUILD_RULE_ROOT_DIR=$SDK_ROOT_DIR/binfo BUILD_SCRIPT_ROOT_DIR=$SDK_ROOT_DIR/build
export PATCH_FILE_ROOT_DIR=$SDK_ROOT_DIR/patches/$UPSTREAM_REPO_VERSION_TAG_DEFAULT
export SDK_SRC_ROOT_DIR=$SDK_ROOT_DIR/src_projects BUILD_ROOT_DIR=$SDK_ROOT_DIR/builddir
export SDK_SRC_PYTHON_WHEEL_BACKUP_DIR=$SDK_ROOT_DIR/packages/whl

__file=$SDK_ROOT_DIR/envsetup_pre.cfg; eval "$__read_optional"
__file=$SDK_ROOT_DIR/binfo/binfo_list.sh; eval "$__read_optional"
__settle_prefix
__count_jobs
__list_gpus
export ROCM_VERSION_STR=$ROCM_MAJOR_VERSION.$ROCM_MINOR_VERSION.$ROCM_PATCH_VERSION
export ROCM_LIBPATCH_VERSION=${ROCM_MAJOR_VERSION}0${ROCM_MINOR_VERSION}0$ROCM_PATCH_VERSION
export ROCM_VERSION_{NMBR,STR_ZEROED_NO_DOTS}=$((ROCM_MAJOR_VERSION * 10000 + ROCM_MINOR_VERSION * 100 + ROCM_PATCH_VERSION))
export CMAKE_BUILD_TYPE_DEBUG=Debug CMAKE_BUILD_TYPE_RELEASE=Release CMAKE_BUILD_TYPE_RELWITHDEBINFO=RelWithDebInfo
export CMAKE_BUILD_TYPE_DEFAULT=${CMAKE_BUILD_TYPE_DEFAULT:-Release}
export APP_CMAKE_CFG_FLAGS_DEFAULT=-DCMAKE_INSTALL_LIBDIR=lib64
if [[ $CMAKE_BUILD_TYPE_DEFAULT == Debug || $CMAKE_BUILD_TYPE_DEFAULT == RelWithDebInfo ]]; then
    APP_CMAKE_CFG_FLAGS_DEFAULT+=' -DCMAKE_C_FLAGS_DEBUG=-g3 -DCMAKE_CXX_FLAGS_DEBUG=-g3'
fi
export {INSTALL_DIR_PREFIX_{HIPCC,HIP_CLANG,HIP_LLVM,C_COMPILER},HIP_PATH_DEFAULT}="$__sdk"
export SDK_{C,CXX}_COMPILER_{HIPCC,DEFAULT}="$__sdk/bin/hipcc"
export SDK_C_COMPILER_HIP_CLANG=$__sdk/bin/clang SDK_CXX_COMPILER_HIP_CLANG=$__sdk/bin/clang++
export HIP_PLATFORM{,_DEFAULT}=amd HIPCC_VERBOSE=7 CPACK_RPM_PACKAGE_RELEASE=01
export CCACHE_{DIR,TEMPDIR}="$HOME/.ccache"
export LD_LIBRARY_PATH=/lib64

__file=$SDK_ROOT_DIR/envsetup_post.cfg; eval "$__read_optional"
__settle_prefix
export {ROCM_DIR,HIP_PATH}="$__sdk" HCC_HOME=$__sdk/hcc HCC_PATH=$__sdk/hcc/bin ROCBLAS_HOME=$__sdk/rocblas
export DEVICE_LIB_PATH=$__sdk/amdgcn/bitcode TRITON_HIP_LLD_PATH=$__sdk/bin/ld.lld
export {CFLAGS,CPPFLAGS}="-I$__sdk/include -I$__sdk/hsa/include -I$__sdk/rocm_smi/include -I$__sdk/rocblas/include"
declare -A __restored=(
    [CFLAGS]=$CFLAGS
    [LDFLAGS]="-L$__sdk/lib64 -L$__sdk/lib -L$__sdk/hsa/lib -L$__sdk/rocblas/lib -L$__sdk/hcc/lib"
    [LD_LIBRARY_PATH]=$__sdk/hcc/lib:$__sdk/rocblas/lib:$__sdk/hsa/lib:$__sdk/lib:$__sdk/lib64${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    [PATH]=$__sdk/bin:$__sdk/hcc/bin:$PATH
    [PKG_CONFIG_PATH]=
    [HIP_PLATFORM]=$HIP_PLATFORM_DEFAULT
)

# A description must not change with the machine's job counts or the checkout's commit.
if [[ $__fixed_count ]]; then
    export {BUILD_CPU_COUNT_{MAX,DEFAULT,MODERATE,SAFE},BINFO_BUILD_CPU_COUNT}="$__fixed_count"
    [[ $__keep_commit ]] || ROCM_SDK_BUILDER_SRC_REV=0000000
fi
[[ $__fixed_gpu_count ]] && BINFO_GPU_TARGET_COUNT_DEFAULT=$__fixed_gpu_count

# Every core recipe is loaded once at the start, so its top-level exports reach all builds.
__core=()
for __file in "${LIST_BINFO_FILE_BASENAME[@]}"; do
    [[ $__file ]] || break
    __core+=("$SDK_ROOT_DIR/binfo/$__file")
done
for __file in "${__core[@]}"; do
    if [[ -f $__file ]]; then
        __announce "$__file"
        __begin_recipe "$__file"
        source "$__file"
    fi
done
set +eu
