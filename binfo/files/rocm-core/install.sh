# Installs the two files from which other packages read ROCm's version, which is $1.
IFS=. read -r major minor patch <<<"$1"
root=$DESTDIR$PREFIX
mkdir -p "$root/.info" "$root/include/rocm-core"
echo "$1" > "$root/.info/version"
cat > "$root/include/rocm-core/rocm_version.h" <<END
#ifndef ROCM_CORE_ROCM_VERSION_H
#define ROCM_CORE_ROCM_VERSION_H
#define ROCM_VERSION_MAJOR $major
#define ROCM_VERSION_MINOR $minor
#define ROCM_VERSION_PATCH $patch
#define ROCM_BUILD_INFO "$1"
#endif
END
